format: 1
title: Label propagation, optimisations added in turn
baseline: global-tables
metrics:
- search
- scratch
- table_bytes
- fallbacks
