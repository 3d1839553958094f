format: 1
title: PageRank by batch size
columns:
- task.batch
metrics:
- search
