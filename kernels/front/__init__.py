"""The two front ends that run the kernels. Each defines the same names; `kernels/lanes.py` picks one.

`support.py` tells whether a GPU can be used. `shared.py` has both forms of the atomics on shared memory.
`compiling.py` takes a launch that misses Triton's cache, and has `compilers.py` compile the job's `variants.py`.
"""
