# Give each vertex its core number
_target_: gpm.experiments.statistics.core_numbers
