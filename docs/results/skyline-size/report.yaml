format: 1
title: Skylines by rows and columns
rows:
- task
columns:
- data
metrics:
- search
- answer
figure: bars
