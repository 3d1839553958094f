# W&B runs are written beside the records, and nothing is sent.
mode: offline
project: gpm
entity: null
