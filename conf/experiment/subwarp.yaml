# @package _global_
# Sub-warp size in each scheme
defaults:
  - /benchmark
  - override /plan: pinned-cliques

task:
  k: 5
counters: true
sweep:
  data: ${graphs}
  plan.parallel: vertex,edge
  plan.subwarp: 1,2,4,8,16,32
smoke:
  plan.subwarp: 1,32
paper:
  data: ${paper_graphs.kcgpu}
  plan.memory: "null"  # The pinned budget is too small for these graphs.
report:
  title: Sub-warp size
  columns: [plan.parallel, plan.subwarp]
  baseline: vertex,32
  metrics: [search, repeat, lane_use, group_use]
