# Predict how many times faster a pattern's count would be on several GPUs
_target_: gpm.experiments.scaling.speed_up
pattern: cycle4
workers: 8
