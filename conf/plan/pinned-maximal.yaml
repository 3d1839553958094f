# Every field that counting and listing maximal cliques share, fixed, for ablations.
defaults:
  - pinned-pivot

matrix: px
