format: 1
title: Memory budget in bytes
metrics:
- search
- scratch
- peak
figure: curve
x: plan.memory
