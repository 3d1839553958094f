# @package _global_
# Skylines: time and result size against the rows and columns
defaults:
  - /benchmark
  - override /task: skyline

sweep:
  data: anti-100000-12,anti-1000000-4,anti-1000000-8,anti-1000000-12,anti-1000000-16,anti-4000000-12
smoke:
  data: anti-100-3,anti-200-4
paper:
  data: anti-1000000-4,anti-1000000-8,anti-1000000-12,anti-1000000-16,anti-1000000-24,anti-2000000-12,anti-4000000-12,anti-8000000-12
report:
  title: Skylines by rows and columns
  rows: [task]
  columns: [data]
  metrics: [search, answer]
  figure: bars
