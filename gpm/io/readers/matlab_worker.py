"""A script that saves the shape and the non-zeros of one matrix of a MATLAB file: `matlab_worker.py FILE NAME OUTPUT`.

SciPy's reader crashes on some damaged files, so it gets a process of its own. To start quickly, this imports no gpm.
"""

import sys

import numpy as np
import scipy.io


def convert(path: str, name: str, output: str) -> None:
    matrix = scipy.io.loadmat(path, variable_names=[name], spmatrix=False)[name]
    if matrix.dtype.names:  # This is SuiteSparse's struct.
        matrix = matrix["A"].item()
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    np.savez(output, shape=matrix.shape, pairs=np.stack(matrix.nonzero(), axis=1))


if __name__ == "__main__":
    convert(*sys.argv[1:])
