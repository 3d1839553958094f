format: 1
title: Triangles by other libraries
baseline: torch-sparse
metrics:
- search
rivals: columns
