# @package _global_
# PageRank by the size of a batch
defaults:
  - /benchmark
  - override /task: ppr-window

task:
  batches: 5
sweep:
  data: ${graphs}
  task.batch: 1,100,10000
smoke:
  task.batch: 1,4
  task.alpha: 0.8
  task.batches: 1
  task.eps: 0.01
paper:
  data: ${paper_graphs.ppr}
  task.batch: 1,10,100,1000,10000,100000
report:
  title: PageRank by batch size
  columns: [task.batch]
  metrics: [search]
