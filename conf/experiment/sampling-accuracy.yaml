# @package _global_
# Sampling: coverage, q-error and the time to an error of 5%, by estimator and by the size and density of the query
defaults:
  - /benchmark
  - override /task: q-error

repeats: 0
counters: true
time_limit: 60
task:
  labels: 100
  queries: 20
  samples: 10000
  error: 0.05
  seconds: 0.1
sweep:
  data: kron-12
  task.walk: 4,8
  task.dense: true,false
  plan.estimator: wanderjoin,alley,guided,population
smoke:
  data: ${graphs}
  task.labels: 2
  task.queries: 1
  task.samples: 64
  task.walk: 3
  task.dense: true
paper:
  data: com-dblp,cit-Patents
  task.samples: 1000000
  task.seconds: 10
  task.walk: 4,8,16
  time_limit: 3600
report:
  title: Accuracy of estimates
  metrics: [answer, counters.q_error_95, counters.q_error_worst, counters.coverage, counters.ms_to_error, counters.reached]
  labels:
    answer: median q-error
    counters.q_error_95: 95th percentile of the q-error
    counters.q_error_worst: worst q-error
    counters.coverage: intervals that hold the count (%)
    counters.ms_to_error: median time to reach the error (ms)
    counters.reached: queries that reach it with an interval that holds the count (%)
  figure: none
