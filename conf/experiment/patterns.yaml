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
  data: com-youtube,cit-Patents,soc-pokec-relationships,com-orkut
report:
  title: Patterns
  rows: [data]
  columns: [task.pattern]
  metrics: [search, repeat, answer]
  figure: bars
