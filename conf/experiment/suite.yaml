# @package _global_
# The reference suite against the recorded CUDA systems; jobs, only and skip pick some
defaults:
  - /benchmark

jobs: null  # Such as [triangles,cliques].
only: null  # Graphs or patterns, such as [panama,house].
skip: null
total: true
repeat_seconds: null
time_limit: 60
sweep:
  case: ${gpm.recorded_cases:${jobs},${only},${skip}}
smoke:
  data: ${graphs}
  case: >-
    'task=triangles', 'task=cliques', 'task=cliques plan.method=pivot', 'task=maximal-cliques task.min_size=2'
report:
  title: Reference suite
  columns: []
  rivals: ratios
