format: 1
title: Optimisations added in turn
baseline: binary-search
metrics:
- search
