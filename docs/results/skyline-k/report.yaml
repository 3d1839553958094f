format: 1
title: k-dominant skylines
rows:
- task.k
columns:
- data
metrics:
- search
- answer
figure: curve
x: task.k
