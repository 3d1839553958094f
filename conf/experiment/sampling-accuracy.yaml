# @package _global_
# Sampling: q-error by estimator, and by the size and density of the query
defaults:
  - /benchmark
  - override /task: q-error

repeats: 0
task:
  labels: 100
  queries: 5
  samples: 1000
sweep:
  data: kron-12
  task.walk: 4,8
  task.dense: true,false
  plan.estimator: wanderjoin,alley,guided
smoke:
  data: ${graphs}
  task.labels: 2
  task.queries: 1
  task.samples: 64
  task.walk: 3
  task.dense: true
paper:
  data: com-dblp,cit-Patents
  task.queries: 20
  task.samples: 1000000
  task.walk: 4,8,16
report:
  title: Median q-error
  metrics: [answer]
  figure: none
