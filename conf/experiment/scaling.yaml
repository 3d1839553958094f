# @package _global_
# Growth with the size of the graph
defaults:
  - /benchmark

sweep:
  data: kron-14,kron-16,kron-18,kron-20,social-14,social-16,social-18,social-20
  task.k: 3,4
smoke:
  data: kron-4,kron-5
  task.k: 3
paper:
  data: kron-18,kron-20,kron-22,kron-24,social-18,social-20,social-22,social-24
report:
  title: Growth with graph size
  columns: [task.k]
  metrics: [search, repeat, peak]
  figure: curve
