format: 1
title: Optimisations of pattern matching, added in turn
baseline: binary-search
metrics:
- search
