# @package _global_
# Time by graph and k, with the default plan
defaults:
  - /benchmark

sweep:
  data: ${graphs}
  task.k: 3,4,5,6
smoke:
  task.k: 3,4
paper:
  data: ${paper_graphs.kcgpu}
  task.k: 4,5,6,7,8,9,10,11
report:
  title: k-cliques
  rows: [task.k]
  columns: [data]
  metrics: [search, repeat, answer]
  figure: curve
  x: task.k
