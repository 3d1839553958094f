format: 1
title: Intersection method
baseline: merge
metrics:
- search
- peak
