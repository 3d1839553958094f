# @package _global_
# The gain from each optimisation, added in turn
defaults:
  - /benchmark
  - override /plan: pinned-cliques

task:
  k: 5
sweep:
  data: ${graphs}
cases:
  binary-search: >-
    plan.parallel=vertex plan.subwarp=32 plan.intersect=binary plan.hub_matrix=false
    plan.local_matrices=false plan.levels=null plan.rebalance=null
  hash: ${cases.binary-search} plan.intersect=hash
  hub-matrix: ${cases.hash} plan.hub_matrix=true
  local-matrices: ${cases.hub-matrix} plan.local_matrices=true plan.levels=1 plan.rebalance=false
  sub-warps: ${cases.local-matrices} plan.subwarp=4
  edge-centric: ${cases.sub-warps} plan.parallel=edge
  rebalancing: ${cases.edge-centric} plan.rebalance=true
  tensor-cores: ${cases.rebalancing} plan.tensor_cores=true plan.levels=null plan.rebalance=null
paper:
  data: ${paper_graphs.kcgpu}
  plan.memory: "null"  # The pinned budget is too small for these graphs.
report:
  title: Optimisations added in turn
  baseline: binary-search
  metrics: [search, repeat]
