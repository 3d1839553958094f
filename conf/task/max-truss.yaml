# Find the largest truss number
_target_: gpm.experiments.tasks.statistics.max_truss
