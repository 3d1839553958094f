# @package _global_
# Patterns: breadth-first against hybrid search, within one memory budget
defaults:
  - /benchmark
  - override /task: subgraphs
  - override /plan: pinned-patterns

sweep:
  data: social-14
  task.pattern: diamond,k5e,house
  plan.traversal: breadth,hybrid
smoke:
  data: ${graphs}
  task.pattern: diamond
paper:
  data: ${paper_graphs.parsec}
report:
  title: Breadth-first and hybrid search in 4 GB
  metrics: [search, repeat, scratch]
  figure: bars
