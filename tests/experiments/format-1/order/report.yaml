format: 1
title: Vertex order
baseline: degree
metrics:
- search
- total
