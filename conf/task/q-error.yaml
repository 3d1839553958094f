# The median factor by which estimates of random queries miss their exact counts
_target_: gpm.experiments.sampling.q_error
walk: 4
dense: true
labels: null
queries: 5
samples: 100000
