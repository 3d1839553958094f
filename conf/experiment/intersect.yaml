# @package _global_
# Set intersection by merge, binary search, hash and bitmap
defaults:
  - /benchmark
  - override /task: triangles
  - override /plan: pinned-triangles

plan:
  hub_matrix: false  # the hubs would bypass the method under test
sweep:
  data: ${graphs}
  plan.intersect: merge,binary,hash,bitmap
report:
  title: Intersection method
  baseline: merge
  metrics: [search, repeat, peak]
