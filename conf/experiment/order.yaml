# @package _global_
# Degree against degeneracy order, with and without the cost of ordering
defaults:
  - /benchmark
  - override /plan: pinned-cliques

total: true
sweep:
  data: ${graphs}
  task.k: 4,6
  plan.order: degree,degeneracy
smoke:
  task.k: 4
paper:
  data: ${paper_graphs.kcgpu}
  plan.memory: "null"  # The pinned budget is too small for these graphs.
  task.k: 4,7
report:
  title: Vertex order
  baseline: degree
  metrics: [search, repeat, total]
