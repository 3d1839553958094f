# @package _global_
# Label propagation: each optimisation added in turn, with scratch memory and fallbacks
defaults:
  - /benchmark
  - override /task: labels

counters: true
sweep:
  data: ${graphs}
smoke:
  task.rounds: 2
cases:
  global-tables: plan.pack=false plan.sketch=false plan.skip=false
  packing: ${cases.global-tables} plan.pack=true
  sketch: ${cases.packing} plan.sketch=true plan.shrink=8
  skipping: ${cases.sketch} plan.skip=true
report:
  title: Label propagation, optimisations added in turn
  baseline: global-tables
  metrics: [search, repeat, scratch, table_bytes, fallbacks]
