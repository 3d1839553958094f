format: 1
title: Median q-error with and without trawling
metrics:
- answer
figure: none
