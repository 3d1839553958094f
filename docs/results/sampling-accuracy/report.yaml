format: 1
title: Median q-error
metrics:
- answer
figure: none
