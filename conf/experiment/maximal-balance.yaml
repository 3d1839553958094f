# @package _global_
# Maximal cliques: rebalancing, with the spread of work
defaults:
  - /benchmark
  - override /task: maximal-cliques
  - override /plan: pinned-maximal

counters: true
plan:
  split: false  # The paper has no splitting.
sweep:
  data: kron-12,social-18
  plan.parallel: vertex,edge
  plan.rebalance: false,true
smoke:
  data: ${graphs}
  plan.parallel: vertex
paper:
  data: ${paper_graphs.mce_gpu}
  plan.memory: "null"  # The pinned budget is too small for these graphs.
  total: true
report:
  title: Load balancing for maximal cliques
  rows: [data, plan.parallel]
  baseline: "false"
  metrics: [search, repeat, total, imbalance, rounds]
  paper: mce-gpu-balance
