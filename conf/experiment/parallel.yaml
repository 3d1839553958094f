# @package _global_
# Vertex- against edge-centric, with the counters that explain it
defaults:
  - /benchmark
  - override /plan: pinned-cliques

counters: true
sweep:
  data: ${graphs}
  task.k: 4,5,6
  plan.parallel: vertex,edge
smoke:
  task.k: 4
paper:
  data: ${paper_graphs.kcgpu}
  plan.memory: "null"  # The pinned budget is too small for these graphs.
  task.k: 4,7
report:
  title: Vertex- and edge-centric k-cliques
  baseline: vertex
  metrics: [search, repeat, lane_use, group_use, imbalance]
