format: 1
title: Decoding compressed lists
baseline: plain
metrics:
- search
- scratch
- bits_per_edge
