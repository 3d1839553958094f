# @package _global_
# Partitioned enumeration, with and without shared execution
defaults:
  - /benchmark
  - override /task: subgraphs

counters: true
time_limit: 600
plan:
  partitions: 4
sweep:
  data: social-13
  task.pattern: diamond,cycle4,house
  plan.shared_execution: false,true
smoke:
  data: ${graphs}
  task.pattern: path3
paper:
  data: ${paper_graphs.pbe}
report:
  title: Shared execution
  metrics: [search, repeat, searches]
  figure: bars
