format: 1
title: Graphs
metrics:
- answer
