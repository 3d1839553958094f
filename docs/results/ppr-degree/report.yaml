format: 1
title: PageRank by the target's rank in degree
columns:
- task.rank
metrics:
- search
- pushes
