# The median factor by which estimates miss their exact counts, for random queries or those of a file of counts
_target_: gpm.experiments.tasks.sampling.q_error
_prepare_: gpm.experiments.tasks.sampling.draw_counted_queries
walk: null
dense: null
labels: null
counts: null
kind: null
queries: 5
samples: 100000
error: null
seconds: null
