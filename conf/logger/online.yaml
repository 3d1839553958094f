# W&B runs are sent to the account of `wandb login`.
defaults:
  - offline

mode: online
