# @package _global_
# A graph on the host: time and bytes moved against the budget, in blocks and in eight partitions
defaults:
  - /benchmark

counters: true
time_limit: 600
plan:
  blocks: true
sweep:
  data: social-16
  plan.memory: 10000000,30000000,100000000
cases:
  blocks: plan.partitions=null
  partitions: plan.partitions=8
smoke:
  data: ${graphs}
  task.k: 3
  plan.memory: 10000000
paper:
  data: ${paper_graphs.pbe}
  plan.memory: 100000000,300000000,1000000000,3000000000
report:
  title: Graphs on the host
  metrics: [search, repeat, bytes_moved, peak]
  figure: curve
  x: plan.memory
