# @package _global_
# Patterns: the gain from each optimisation, added in turn
defaults:
  - /benchmark
  - override /task: subgraphs
  - override /plan: pinned-patterns

sweep:
  data: social-14
  task.pattern: fan3,k5e
smoke:
  data: ${graphs}
  task.pattern: k5e
paper:
  data: ${paper_graphs.parsec}
  plan.memory: "null"  # The pinned budget is too small for these graphs.
cases:
  binary-search: plan.subwarp=32 plan.intersect=binary plan.hub_matrix=false plan.reuse=none
  hash: ${cases.binary-search} plan.intersect=hash plan.hub_matrix=true
  sub-warps: ${cases.hash} plan.subwarp=4
  peeling: ${cases.sub-warps} plan.peel=true
  reuse: ${cases.peeling} plan.reuse=path
  last-two: ${cases.reuse} plan.shortcuts=pair
  local-matrices: >-
    ${cases.last-two} plan.local_matrices=true plan.reuse=null plan.traversal=null
    plan.parallel=vertex plan.rebalance=true
  edge-centric: ${cases.local-matrices} plan.parallel=edge
report:
  title: Optimisations of pattern matching, added in turn
  baseline: binary-search
  metrics: [search, repeat]
