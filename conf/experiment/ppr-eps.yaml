# @package _global_
# PageRank by the bound on each score's error
defaults:
  - /benchmark
  - override /task: ppr-window

counters: true
task:
  batches: 5
sweep:
  data: ${graphs}
  task.eps: 1e-5,1e-7,1e-9,1e-10
smoke:
  task.eps: 0.1,0.01
  task.alpha: 0.8
  task.batches: 1
paper:
  data: ${paper_graphs.ppr}
  task.eps: 1e-5,1e-6,1e-7,1e-8,1e-9,1e-10
report:
  title: PageRank by error bound
  columns: [task.eps]
  metrics: [search, pushes]
