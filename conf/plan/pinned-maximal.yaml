# Every field that maximal cliques use, fixed, for ablations.
defaults:
  - pinned-pivot

matrix: px
