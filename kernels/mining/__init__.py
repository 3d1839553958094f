"""Kernels that expand frontiers, build local graphs and search them."""
