format: 1
title: Load balancing for maximal cliques
rows:
- data
- plan.parallel
baseline: 'false'
metrics:
- search
- imbalance
- rounds
