# @package plan
method: null
parallel: null
subwarp: null
warps: null
order: null
intersect: null
hub_matrix: null
local_matrices: null
levels: null
tensor_cores: null
rebalance: null
matrix: null
shortcuts: null
reuse: null
traversal: null
peel: null
memory: null
