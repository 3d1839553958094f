# Give each vertex its core number
_target_: gpm.core_numbers
