format: 1
title: Other shapes
metrics:
- search
- total
figure: none
