format: 1
title: Patterns
rows:
- data
columns:
- task.pattern
metrics:
- search
- answer
figure: bars
