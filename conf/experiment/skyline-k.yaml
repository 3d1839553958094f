# @package _global_
# Skylines: time and result size against k and the distribution
defaults:
  - /benchmark
  - override /task: skyline

sweep:
  data: corr-100000-15,indep-100000-15,anti-100000-15
  task.k: 11,13,15
smoke:
  data: anti-200-4
  task.k: 3,4
paper:
  task.k: 8,9,10,11,12,13,14,15
report:
  title: k-dominant skylines
  rows: [task.k]
  columns: [data]
  metrics: [search, answer]
  figure: curve
  x: task.k
