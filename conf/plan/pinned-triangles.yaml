# Every field that triangles use, fixed, for ablations.
defaults:
  - auto

parallel: edge
subwarp: 4
warps: 1
order: degree
intersect: hash
hub_matrix: true
