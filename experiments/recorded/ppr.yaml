# Personalized PageRank towards a target, over 20 batches. The rival divides by out-degree + 1, hence the sink.
# Its scores and ours are each within 1e-9, so the sums may differ by twice that for each vertex, plus the rounding.
repositories:
  DynamicPPR: guowentian/dynamicppr@f78f3a4db4a78ba3165ada3354ffdcd3f2a8b561
jobs:
  ppr:
    settings: {task: ppr-window, task.batches: 20, task.sink: true}
    cases:
      - settings: {data: loc-gowalla, task.target: 307, task.batch: 950}
        answer: 128.502
        tolerance: 0.0009
        ms: {DynamicPPR: 95.84}
      - settings: {data: loc-gowalla, task.target: 307, task.batch: 9}
        answer: 128.108
        tolerance: 0.0009
        ms: {DynamicPPR: 66.64}
      - settings: {data: social-21, task.target: 1651469, task.batch: 51451}
        answer: 353.378
        tolerance: 0.0047
        ms: {DynamicPPR: 653.5}
      - settings: {data: social-21, task.target: 1651469, task.batch: 514}
        answer: 358.494
        tolerance: 0.0047
        ms: {DynamicPPR: 414.2}
      - settings: {data: kron-22, task.target: 2249989, task.batch: 64154}
        answer: 736.615
        tolerance: 0.0053
        ms: {DynamicPPR: 1384}
      - settings: {data: kron-22, task.target: 2249989, task.batch: 641}
        answer: 734.915
        tolerance: 0.0053
        ms: {DynamicPPR: 997.7}
