# @package _global_
# Sampling: WanderJoin with and without trawling
defaults:
  - /benchmark
  - override /task: q-error

repeats: 0
time_limit: 60  # The first call compiles the enumerator.
task:
  labels: 60
  walk: 12
  queries: 3
  samples: 10000
plan:
  estimator: wanderjoin
  inherit: false
sweep:
  data: social-12
  plan.trawl: false,true
smoke:
  data: ${graphs}
  task.labels: 2
  task.queries: 1
  task.samples: 64
  task.walk: 4
paper:
  data: com-dblp,cit-Patents
  task.queries: 20
  task.samples: 1000000
  task.walk: 16
  time_limit: 3600
report:
  title: Median q-error with and without trawling
  metrics: [answer]
  figure: none
