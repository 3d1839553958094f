# @package _global_
# Graph statistics
defaults:
  - /benchmark
  - override /task: statistics

repeats: 0
sweep:
  data: kron-14,kron-16,kron-18,social-14,social-16,social-18
smoke:
  data: kron-4,kron-5
paper:
  data: ${paper_graphs.kcgpu}
report:
  title: Graphs
  metrics: [answer]
