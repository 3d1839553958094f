format: 1
title: Reused intersections
baseline: none
metrics:
- search
- saved
figure: bars
