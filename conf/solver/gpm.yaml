# The task's own function.
_target_: null
