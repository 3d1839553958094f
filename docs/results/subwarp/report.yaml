format: 1
title: Sub-warp size
columns:
- plan.parallel
- plan.subwarp
baseline: vertex,32
metrics:
- search
- lane_use
