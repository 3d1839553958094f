# Every field is chosen from the input.
defaults:
  - fields: [mining, sampling, skyline, labels, ppr]
