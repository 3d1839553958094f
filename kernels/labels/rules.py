"""The hooks of layered and speaker-listener propagation. Classic propagation is what the hooks do by default."""

from gpm.kernels.lanes import jit, tl


@jit
def layered_score(state, vertex, label, weight):
    """weight - gamma * (volume - weight), times gamma's denominator."""
    volume, numerator, denominator = state
    return tl.load(denominator) * weight - tl.load(numerator) * (tl.load(volume + label) - weight)


@jit
def layered_ceiling(state, weight):
    """A label's volume is at least its count, or half of it where a pair of arcs votes twice."""
    _, numerator, denominator = state
    return tl.load(denominator) * weight + tl.load(numerator) * (weight // 2)


@jit
def speak(state, vertex, label, round):
    memory, draws, length = state
    return tl.load(memory + vertex * tl.load(length) + tl.load(draws + vertex) % (round + 1))


@jit
def listen(state, vertex, label, winner, round, live):
    memory, _, length = state
    tl.store(memory + vertex * tl.load(length) + round + 1, winner, live)
    return winner
