# @package _global_
# Splitting dense candidate sets: never, where the search judges that it pays, and always
defaults:
  - /benchmark

counters: true
cases:
  never: plan.split=false
  default: plan.split=null
  always: plan.split=true
sweep:
  data: kron-12,kron-14,social-18
  task: clique-profile,maximal-cliques
  case: never,default,always
smoke:
  data: ${graphs}
  task: clique-profile
report:
  title: Splitting dense candidate sets
  rows: [task, data]
  baseline: never
  metrics: [search, nodes, intersections]
  figure: bars
