# @package _global_
# Vertex- and edge-centric search by k, each with bit matrices and then sub-warps
defaults:
  - /benchmark
  - override /plan: pinned-cliques

plan:
  intersect: binary
  hub_matrix: false
sweep:
  data: kron-12,social-16
  task.k: 4,5,6
smoke:
  data: ${graphs}
  task.k: 4
  case: vertex,vertex-bits
paper:
  data: ${paper_graphs.kcgpu}
  plan.memory: "null"  # The pinned budget is too small for these graphs.
  task.k: 4,5,6,7,8,9
cases:
  vertex: plan.parallel=vertex plan.subwarp=32 plan.local_matrices=false plan.levels=null plan.rebalance=null
  vertex-bits: ${cases.vertex} plan.local_matrices=true plan.levels=1 plan.rebalance=false
  vertex-bits-subwarps: ${cases.vertex-bits} plan.subwarp=4
  edge: ${cases.vertex} plan.parallel=edge
  edge-bits: ${cases.vertex-bits} plan.parallel=edge
  edge-bits-subwarps: ${cases.vertex-bits-subwarps} plan.parallel=edge
report:
  title: Parallel schemes, bit matrices and sub-warps
  baseline: vertex
  metrics: [search, repeat]
  figure: curve
  x: task.k
  paper: kcgpu-schemes
