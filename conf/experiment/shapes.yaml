# @package _global_
# Graphs of other shapes than the suite's, beside igraph and NetworKit
defaults:
  - /benchmark

total: true
time_limit: 30
sweep:
  data: kron-5,road-20,bipartite-17,hub-16,dense-8,kron-11-7
  task: triangles,cliques,maximal-cliques
  solver: gpm,igraph,networkit
smoke:
  data: road-4
  task: triangles
paper:
  data: road-24,bipartite-22,hub-20,dense-9,social-18-7
report:
  title: Other shapes
  metrics: [search, repeat, total]
  figure: none
