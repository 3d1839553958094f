# Skylines. No public GPU program finds k-dominant ones, so that rival is an untuned all-pairs Triton kernel.
# SkyAlign is from its authors' skycube suite, and compacts on the CPU. The table starts on the device.
jobs:
  skyline:
    settings: {task: skyline}
    cases:
      - settings: {data: indep-100000-15}
        answer: 75429
        ms: {SkyAlign: 31.14}
      - settings: {data: anti-100000-15}
        answer: 95566
        ms: {SkyAlign: 27.01}
      - settings: {data: corr-1000000-12}
        answer: 1653
        ms: {SkyAlign: 6.29}
      - settings: {data: indep-1000000-12}
        answer: 231872
        ms: {SkyAlign: 79.29}
      - settings: {data: anti-1000000-12}
        answer: 708412
        ms: {SkyAlign: 123.8}
      - settings: {data: indep-8000000-8}
        answer: 73710
        ms: {SkyAlign: 123.7}
  k-dominant:
    settings: {task: skyline}
    cases:
      - settings: {data: indep-1000000-12, task.k: 10}
        answer: 1382
        ms: {all pairs: 7276}
      - settings: {data: indep-1000000-12, task.k: 11}
        answer: 25817
        ms: {all pairs: 7276}
      - settings: {data: anti-1000000-12, task.k: 10}
        answer: 4390
        ms: {all pairs: 7267}
      - settings: {data: anti-1000000-12, task.k: 11}
        answer: 188076
        ms: {all pairs: 7267}
