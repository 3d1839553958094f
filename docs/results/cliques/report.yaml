format: 1
title: k-cliques
rows:
- task.k
columns:
- data
metrics:
- search
- answer
figure: curve
x: task.k
