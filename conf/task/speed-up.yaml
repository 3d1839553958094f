# Predict how many times faster a pattern's count would be on several GPUs
_target_: gpm.experiments.tasks.scaling.speed_up
_prepare_: gpm.experiments.tasks.patterns.read_pattern
pattern: cycle4
workers: 8
