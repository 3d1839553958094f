system: CGLP+
table: PhD dissertation, Singapore Management University, 2025
source: the abstract of the dissertation
hardware: a GPU that the abstract does not name
settings: {task: labels-streamed}
metric: bytes_per_round
note: The abstract gives a mean reduction of the transfer cost by 88.4%, which is a factor of 8.62. We count bytes.
steps:
  plain: {case: plain}
  compressed: {case: compressed}
findings:
  - {claim: Compression cuts the transfer to the GPU, better: compressed, than: plain, ratio: 8.62}
