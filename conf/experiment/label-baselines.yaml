# @package _global_
# Label propagation beside NetworKit and igraph, with the modularity that each reaches
defaults:
  - /benchmark
  - override /task: modularity

sweep:
  data: kron-12,social-14
  solver: gpm,networkit,igraph
smoke:
  data: ${graphs}
paper:
  data: ${graphs}
report:
  title: Label propagation by other libraries
  baseline: igraph
  metrics: [search, repeat, answer]
