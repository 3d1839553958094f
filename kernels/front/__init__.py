"""The two front ends that run the kernels. Each defines the same names; `kernels/lanes.py` picks one."""
