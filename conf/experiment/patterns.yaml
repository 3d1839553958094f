# @package _global_
# Time by pattern and graph, with the default plan
defaults:
  - /benchmark
  - override /task: subgraphs

sweep:
  data: kron-12,social-14
  task.pattern: diamond,cycle4,house,fan3,wheel4,k5e,cycle5,sun3
smoke:
  data: ${graphs}
  task.pattern: diamond,house
paper:
  data: ${paper_graphs.parsec}
  task.pattern: diamond,cycle4,house,fan3,wheel4,k5e,cycle5,sun3,eared_k4,clique4,clique5
report:
  title: Patterns
  rows: [data]
  columns: [task.pattern]
  metrics: [search, repeat, answer]
  figure: bars
  paper: rps
