# Every field of the depth-first k-clique search, fixed, for ablations.
defaults:
  - pinned-triangles

method: orient
local_matrices: true
levels: 1
tensor_cores: false
rebalance: true
memory: 4_000_000_000
blocks: false
