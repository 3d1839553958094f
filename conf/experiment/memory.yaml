# @package _global_
# Time and memory against the memory budget
defaults:
  - /benchmark
  - override /plan: pinned-cliques

task:
  k: 5
sweep:
  data: ${graphs}
  plan.memory: 30000000,100000000,300000000,1000000000,3000000000
smoke:
  plan.memory: 30000000,3000000000
paper:
  data: ${paper_graphs.kcgpu}
  plan.memory: 300000000,1000000000,3000000000,10000000000,30000000000
report:
  title: Memory budget in bytes
  metrics: [search, repeat, scratch, peak]
  figure: curve
  x: plan.memory
