# The reference suite. The files in recorded/ hold each case's answer, and the search time in milliseconds of every
# program that gave it.
format: 1
device: NVIDIA H100 80GB HBM3
comparable: H100
method: >-
  Rivals were recorded on one NVIDIA H100 80GB HBM3 with CUDA 13.0, on 2027-01-02. Each is its authors' public code,
  patched to build for sm_90, in the best of the settings tried (up to eight; sixteen for WeTriC), one run each. Most
  time a first launch, so figures under about 10 ms are rough. Their times leave out file reading, upload, ordering
  and indexing; GraphSet's also leaves out building its bit matrices. For PARSEC, BEEP, RPS and PBE it is their own
  search timer. Where none finished, the two to five that were tried ran past 9 to 17 s or out of memory.
