format: 1
title: Optimisations of sampling
metrics:
- search
- answer
figure: bars
