# @package _global_
# Label propagation on compressed lists: fused against separate decoding, and bits for each neighbour
defaults:
  - /benchmark
  - override /task: labels

counters: true
plan:
  sketch: false
  skip: false
sweep:
  data: ${graphs}
smoke:
  task.rounds: 2
cases:
  plain: plan.compressed=false
  separate: plan.compressed=true plan.fused=false
  fused: plan.compressed=true plan.fused=true
report:
  title: Decoding compressed lists
  baseline: plain
  metrics: [search, repeat, scratch, bits_per_edge]
