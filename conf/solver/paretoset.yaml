# paretoset on the host, where it is installed. It finds ordinary skylines.
_target_: gpm.experiments.baselines.skylines.Paretoset
_package_: paretoset
_runs_on_: the host's CPU
