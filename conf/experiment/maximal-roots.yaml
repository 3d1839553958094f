# @package _global_
# Maximal cliques: vertex or edge roots, and matrices over P or over P and X
defaults:
  - /benchmark
  - override /task: maximal-cliques
  - override /plan: pinned-maximal

plan:
  split: false  # The paper has no splitting.
sweep:
  data: kron-12,social-18
  plan.parallel: vertex,edge
  plan.matrix: p,px
smoke:
  data: ${graphs}
paper:
  data: ${paper_graphs.mce_gpu}
  plan.memory: "null"  # The pinned budget is too small for these graphs.
report:
  title: Roots and matrices for maximal cliques
  baseline: vertex,p
  metrics: [search, repeat, scratch]
  figure: bars
  paper: mce-gpu-roots
