format: 1
title: Growth with graph size
columns:
- task.k
metrics:
- search
- peak
figure: curve
