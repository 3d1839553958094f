format: 1
title: Streaming lists from the host
baseline: plain
metrics:
- search
- bytes_per_round
- bits_per_edge
