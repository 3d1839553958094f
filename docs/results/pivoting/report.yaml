format: 1
title: Orientation and pivoting
baseline: orient
metrics:
- search
figure: curve
x: task.k
