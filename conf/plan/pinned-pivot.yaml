# The fields that all searches share, fixed, for ablations of pivoting.
defaults:
  - pinned-triangles

order: degeneracy
rebalance: true
memory: 4_000_000_000
blocks: false
