format: 1
title: Graphs on the host
metrics:
- search
- bytes_moved
- peak
figure: curve
x: plan.memory
