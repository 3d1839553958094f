format: 1
title: Roots and matrices for maximal cliques
baseline: vertex,p
metrics:
- search
- scratch
figure: bars
