# W&B runs are written beside the records, and nothing is sent.
mode: offline
project: gpm
entity: null
group: null  # By default, the name of the results' folder.
name: null  # By default, a job's settings.
tags: null
notes: null
