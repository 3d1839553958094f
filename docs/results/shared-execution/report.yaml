format: 1
title: Shared execution
metrics:
- search
- searches
figure: bars
