format: 1
title: PageRank against recomputing and single updates
columns:
- task.method
baseline: recompute
metrics:
- search
