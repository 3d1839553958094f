"""Kernels that build a graph's CSR and its orders."""
