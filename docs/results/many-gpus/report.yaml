format: 1
title: Predicted speed-up
metrics:
- answer
figure: none
