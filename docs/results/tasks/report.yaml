format: 1
title: Other tasks
rows:
- data
- case
columns:
- solver
baseline: igraph
metrics:
- search
figure: none
