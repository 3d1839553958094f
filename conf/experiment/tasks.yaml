# @package _global_
# Per-vertex counts, listing, patterns and labelled queries on other shapes, beside igraph
defaults:
  - /benchmark

time_limit: 30
cases:
  per-vertex: task=triangles task.per=vertex
  cores: task=core-numbers
  listing: task=list-maximal-cliques
  diamonds: task=subgraphs
  motifs: task=motifs task.size=3
  labelled: task=queries
sweep:
  data: kron-5,road-16,bipartite-13,hub-9,dense-6,kron-8-7  # As large as igraph finishes.
  case: per-vertex,cores,listing,diamonds,motifs,labelled
  solver: gpm,igraph
smoke:
  data: road-4
paper:
  data: road-20,bipartite-17,hub-16,dense-8,social-16-7
report:
  title: Other tasks
  rows: [data, case]
  columns: [solver]
  baseline: igraph
  metrics: [search, repeat]
  figure: none
