# @package _global_
# Keep personalized PageRank while a window slides over a file of timestamped edges
defaults:
  - ppr-window@task
  - _self_

task:
  batches: null
read:
  _target_: gpm.io.readers.timed.read_stream
  time: null
