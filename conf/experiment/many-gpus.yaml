# @package _global_
# The predicted speed-up on eight GPUs, for the suite's three longest cases
defaults:
  - /benchmark
  - override /task: speed-up

repeats: 0
time_limit: 600
cases:
  prisms: data=fb100-Cornell5 task.pattern=prism
  wheels: data=social-21 task.pattern=wheel4
  squares: data=kron-20 task.pattern=cycle4
smoke:
  data: ${graphs}
  task.workers: 2
  task.pattern: cycle4
report:
  title: Predicted speed-up
  metrics: [answer]
  figure: none
