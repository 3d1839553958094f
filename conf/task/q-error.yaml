# The median factor by which estimates of random queries miss their exact counts
_target_: gpm.experiments.tasks.sampling.q_error
_prepare_: gpm.experiments.tasks.sampling.draw_queries
walk: 4
dense: true
labels: null
queries: 5
samples: 100000
