"""Exact graph pattern mining on GPUs, in Triton.

>>> import gpm
>>> gpm.count_triangles(gpm.load([(0, 1), (1, 2), (0, 2), (2, 3)]))
1

Names are imported on first use, so that `gpm --help` does not wait for torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
