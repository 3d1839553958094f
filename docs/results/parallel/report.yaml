format: 1
title: Vertex- and edge-centric k-cliques
baseline: vertex
metrics:
- search
- lane_use
- imbalance
