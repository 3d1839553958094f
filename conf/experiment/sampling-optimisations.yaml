# @package _global_
# Sampling: the time for a million samples, with each optimisation added in turn
defaults:
  - /benchmark
  - override /task: estimate

own_labels: {yeast: null, hprd: null, wordnet: null}  # The other graphs get seeded labels.
task:
  labels: ${oc.select:'own_labels.${data}',20}
  walk: 16
sweep:
  data: social-16
smoke:
  data: ${graphs}
  task.labels: 2
  task.walk: 3
  task.samples: 64
paper:
  data: ${paper_graphs.gsword}
  task.samples: 1000000
cases:
  wanderjoin: plan.estimator=wanderjoin plan.inherit=false
  wanderjoin-inheritance: ${cases.wanderjoin} plan.inherit=true
  alley: plan.estimator=alley plan.inherit=false plan.stream=false
  alley-inheritance: ${cases.alley} plan.inherit=true
  alley-streaming: ${cases.alley-inheritance} plan.stream=true
  guided: ${cases.alley-streaming} plan.estimator=guided
report:
  title: Optimisations of sampling
  metrics: [search, repeat, answer]
  figure: bars
  paper: gsword
