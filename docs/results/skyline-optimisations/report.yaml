format: 1
title: Optimisations of skylines, added in turn
baseline: all-pairs
metrics:
- search
- imbalance
- lane_use
