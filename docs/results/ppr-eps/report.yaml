format: 1
title: PageRank by error bound
columns:
- task.eps
metrics:
- search
- pushes
