# Every field that personalized PageRank uses, fixed, for ablations. Every round keeps a queue.
defaults:
  - auto

eager: true
duplicate_free: true
scan: false
