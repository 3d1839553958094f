# @package _global_
# Find the fastest plan for a task and a graph within tune.seconds, and save it for plan=FILE
defaults:
  - /benchmark

sizes:
  smoke: {graphs: kron-4, budget: 1}
  default: {graphs: kron-16, budget: 60, time_limit: 600}
  paper: {graphs: com-lj, budget: 3600}
checkpoint: false
tune:
  seconds: ${sizes.${size}.budget}
  fields: null
sweep:
  data: ${graphs}
report:
  title: Tuning
  rows: [data, case]
  columns: []
  metrics: [search]
  figure: none
