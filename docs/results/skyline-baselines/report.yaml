format: 1
title: Skyline baselines
baseline: moocore
metrics:
- search
rivals: columns
