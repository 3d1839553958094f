format: 1
title: Label propagation by other libraries
baseline: igraph
metrics:
- search
- answer
