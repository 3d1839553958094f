# The reference suite. The other files in this folder hold each case's answer, and the search time in milliseconds of
# every program that gave it. A case with a `time_limit` is one that gpm is known not to finish.
format: 1
device: NVIDIA H100 80GB HBM3
comparable: H100
method: >-
  Rivals were recorded on one NVIDIA H100 80GB HBM3 with CUDA 13.0, in January 2027. Each is its authors' public code,
  patched to build for sm_90, in the best of the settings tried (up to eight; sixteen for WeTriC), one run each (the
  best of two for SkyAlign and GLP). Most time a first launch, so figures under about 10 ms are rough. Their times
  leave out file reading, upload, ordering and allocation, and include what their kernels build, such as TRUST's hash
  tables; GraphSet's also leaves out building its bit matrices. For PARSEC, BEEP, RPS and PBE it is their own search
  timer. Where none finished, those that were tried ran past 9 to 17 s or out of memory.
