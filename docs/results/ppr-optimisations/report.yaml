format: 1
title: PageRank's optimisations
baseline: neither
metrics:
- search
- rounds
- pushes
- additions
- claims
