# A masked sparse matrix product in PyTorch, on the same device.
_target_: gpm.experiments.baselines.TorchSparse
