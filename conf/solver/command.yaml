# Any program. In `run`, {edges} is an edge list and {k} is task.k; no shell is involved.
_target_: gpm.experiments.baselines.Command
_runs_on_: a device of its own choice
run: ???
answer: ???   # a regular expression whose group is the count
time: null    # one whose group is the program's own time; without it, the whole process is timed
unit: s       # s, ms or us
