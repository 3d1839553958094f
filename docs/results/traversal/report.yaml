format: 1
title: Breadth-first and hybrid search in 4 GB
metrics:
- search
- scratch
figure: bars
