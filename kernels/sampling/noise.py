"""Random numbers as hashes of the seed and of what is being decided, so that no result depends on scheduling."""

from gpm.kernels.lanes import jit, tl


@jit
def mix(x):
    """A hash of 32 bits."""
    x = x.to(tl.uint32, bitcast=True)
    x = (x ^ (x >> 16)) * 0x21F0AAAD
    x = (x ^ (x >> 15)) * 0x735A2D97
    return (x ^ (x >> 15)).to(tl.int32, bitcast=True)


@jit
def random_below(noise, size):
    """A random number below `size`, from 32 random bits."""
    return (noise.to(tl.uint32, bitcast=True).to(tl.int64) * size) >> 32


@jit
def random_fraction(noise):
    """A random float64 strictly between 0 and 1, from 32 random bits."""
    return (noise.to(tl.uint32, bitcast=True).to(tl.float64) + 0.5) * (1.0 / 0x100000000)
