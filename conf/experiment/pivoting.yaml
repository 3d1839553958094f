# @package _global_
# Orientation against pivoting, by k
defaults:
  - /benchmark
  - override /plan: pinned-pivot

sweep:
  data: kron-12,social-16
  task.k: 4,6,8,10
  plan.method: orient,pivot
smoke:
  data: ${graphs}
  task.k: 4
paper:
  data: ${paper_graphs.kcgpu}
  plan.memory: "null"  # The pinned budget is too small for these graphs.
  total: true
  time_limit: 18000
  task.k: 4,5,6,7,8,9,10,11
report:
  title: Orientation and pivoting
  baseline: orient
  metrics: [search, repeat, total]
  figure: curve
  x: task.k
  paper: kcgpu-methods
