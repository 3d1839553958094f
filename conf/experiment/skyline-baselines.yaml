# @package _global_
# Skylines beside moocore and paretoset, where installed
defaults:
  - /benchmark
  - override /task: skyline

time_limit: 60  # The first call of paretoset compiles it.
sweep:
  data: indep-20000-8
  solver: gpm,moocore,paretoset
smoke:
  data: anti-100-4
  solver: gpm,moocore
paper:
  data: corr-1000000-12,indep-100000-15,anti-100000-15
  time_limit: 3600
report:
  title: Skyline baselines
  baseline: moocore
  metrics: [search]
  rivals: columns
