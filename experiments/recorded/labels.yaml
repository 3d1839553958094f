# Label propagation. GLP's released kernels ran under a new driver, with ties going to the smallest label.
repositories:
  GLP: Gibyeng/GLP@4150aad96382b69f217d736bc69707323e99705d
jobs:
  labels:
    settings: {task: label-sum, task.rounds: 20}
    cases:
      - settings: {data: loc-gowalla}
        answer: 1121435104
        ms: {GLP: 3.17}
      - settings: {data: social-21}
        answer: 647216587728
        ms: {GLP: 40.35}
      - settings: {data: kron-22}
        answer: 3779023607537
        ms: {GLP: 118.9}
