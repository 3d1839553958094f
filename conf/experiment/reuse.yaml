# @package _global_
# Patterns: no reuse of intersections, reuse along the path, and across prefixes too
defaults:
  - /benchmark
  - override /task: subgraphs
  - override /plan: pinned-patterns

counters: true
sweep:
  data: social-14
  task.pattern: k5e,fan3,wheel4
  plan.reuse: none,path,prefixes
smoke:
  data: ${graphs}
  task.pattern: fan3
paper:
  data: ${paper_graphs.rps}
  plan.memory: "null"  # The pinned budget is too small for these graphs.
report:
  title: Reused intersections
  baseline: none
  metrics: [search, repeat, saved]
  figure: bars
