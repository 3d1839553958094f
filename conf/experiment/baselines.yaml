# @package _global_
# Triangles beside PyTorch sparse, and NetworKit, igraph and NetworkX where installed
defaults:
  - /benchmark
  - override /task: triangles

sweep:
  data: kron-12,social-14
  solver: gpm,torch-sparse,networkit,igraph,networkx
smoke:
  data: ${graphs}
paper:
  data: ${graphs}
report:
  title: Triangles by other libraries
  baseline: torch-sparse
  metrics: [search, repeat]
  rivals: columns
