# Every field of a pattern search on lists, fixed, for ablations.
defaults:
  - auto

subwarp: 4
warps: 1
intersect: hash
hub_matrix: true
local_matrices: false
shortcuts: none
reuse: path
traversal: hybrid
peel: false
memory: 4_000_000_000
blocks: false
