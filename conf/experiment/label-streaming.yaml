# @package _global_
# Bytes sent to the GPU with room for half the compressed lists: compression and resident lists, apart and together
defaults:
  - /benchmark
  - override /task: labels-streamed

counters: true
task:
  rounds: 5
plan:
  skip: false
sweep:
  data: social-18
smoke:
  data: kron-7
  task.room: 0.9
  task.rounds: 1
paper:
  data: ${graphs}
cases:
  plain: plan.compressed=false plan.resident=false
  plain-resident: plan.compressed=false plan.resident=true
  compressed: plan.compressed=true plan.resident=false
  compressed-resident: plan.compressed=true plan.resident=true
report:
  title: Streaming lists from the host
  baseline: plain
  metrics: [search, repeat, bytes_per_round, bits_per_edge]
  paper: cglp
