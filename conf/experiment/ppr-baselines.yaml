# @package _global_
# PageRank by batches, against recomputing and against one update at a time
defaults:
  - /benchmark
  - override /task: ppr-window

task:
  batch: 10
  batches: 3
sweep:
  data: ${graphs}
  task.method: recompute,single,batch
smoke:
  task.batch: 1
  task.alpha: 0.8
  task.batches: 1
  task.eps: 0.01
paper:
  data: ${paper_graphs.ppr}
  task.batch: 1000
report:
  title: PageRank against recomputing and single updates
  columns: [task.method]
  baseline: recompute
  metrics: [search]
