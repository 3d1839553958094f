# @package _global_
# PageRank by the target's rank in degree
defaults:
  - /benchmark
  - override /task: ppr-window

counters: true
task:
  batches: 5
sweep:
  data: ${graphs}
  task.rank: 1,10,1000,20000
smoke:
  task.rank: 1,4
  task.alpha: 0.8
  task.batches: 1
  task.eps: 0.01
paper:
  data: ${paper_graphs.ppr}
  task.rank: 1,10,1000,100000
report:
  title: PageRank by the target's rank in degree
  columns: [task.rank]
  metrics: [search, pushes]
