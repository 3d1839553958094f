# @package _global_
# PageRank with eager propagation and the duplicate-free frontier on and off
defaults:
  - /benchmark
  - override /task: ppr-window
  - override /plan: pinned-ppr

counters: true
task:
  batches: 5
sweep:
  data: ${graphs}
cases:
  neither: plan.eager=false plan.duplicate_free=false
  eager: plan.eager=true plan.duplicate_free=false
  duplicate-free: plan.eager=false plan.duplicate_free=true
  both: plan.eager=true plan.duplicate_free=true
  both-and-scan: ${cases.both} plan.scan=true
smoke:
  case: neither,both
  task.alpha: 0.8
  task.batches: 1
  task.eps: 0.01
paper:
  data: ${paper_graphs.ppr}
report:
  title: PageRank's optimisations
  baseline: neither
  metrics: [search, rounds, pushes, additions, claims]
