# moocore on the host, where it is installed. It finds ordinary skylines.
_target_: gpm.experiments.baselines.skylines.Moocore
_package_: moocore
_runs_on_: the host's CPU
