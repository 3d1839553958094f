# Give each vertex its core number
_target_: gpm.experiments.tasks.statistics.core_numbers
