# @package _global_
# Skylines: each optimisation added in turn, with the spread of work
defaults:
  - /benchmark
  - override /task: skyline

counters: true
sweep:
  data: indep-200000-10
smoke:
  data: anti-100-4
paper:
  data: corr-1000000-12,indep-1000000-12,anti-1000000-12
cases:
  all-pairs: plan.method=all-pairs plan.subwarp=1 plan.early_exit=false
  early-exit: ${cases.all-pairs} plan.early_exit=true
  two-scan: ${cases.early-exit} plan.method=two-scan plan.tile=128 plan.compact=false
  compaction: ${cases.two-scan} plan.compact=true
  sub-warps: ${cases.compaction} plan.subwarp=8 plan.tile=1024
  partitioning: ${cases.sub-warps} plan.method=partitioned
report:
  title: Optimisations of skylines, added in turn
  baseline: all-pairs
  metrics: [search, imbalance, lane_use]
