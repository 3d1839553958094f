"""Launching one kernel again and again, at a fraction of the usual cost on the host."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any

from torch import Tensor


class Repeated:
    """A one-warp kernel whose first two arguments, a round and a batch, are all that changes between launches.

    Triton takes longer to look at the arguments than a round of a small graph takes to run. So only the first launch
    with arguments of some kinds goes through it, and the others hand addresses to the kernel that it compiled.
    """

    def __init__(self, kernel: Any, programs: int, *arguments: Any, registers: int | None = None) -> None:
        self.kernel, self.grid, self.arguments, self.registers = kernel, (programs, 1, 1), arguments, registers
        self.direct: list[Callable[..., None]] = []
        self.addresses: tuple = ()

    def __call__(self, round: int, batch: int = 0) -> None:
        if not self.addresses:
            self.addresses, kinds = _describe(self.arguments)
            self.direct = _launcher((self.kernel, self.grid, self.registers, kinds))
        if self.direct:
            self.direct[0](round, batch, *self.addresses)
        elif compiled := self.kernel[self.grid](round, batch, *self.arguments, num_warps=1, maxnreg=self.registers):
            self.direct.append(compiled[self.grid])  # the interpreter compiles nothing


@lru_cache(maxsize=1024)
def _launcher(kinds: Hashable) -> list[Callable[..., None]]:
    """The place for the launcher of these kinds of arguments; empty before the first launch."""
    return []


def _describe(value: Any) -> tuple[Any, Any]:
    """A value with addresses for its tensors, and everything about it that a compiled kernel can depend on."""
    if isinstance(value, Tensor):
        address = value.data_ptr()
        return address, (value.dtype, value.get_device(), address % 16)
    if isinstance(value, tuple) and value:
        addresses, kinds = zip(*map(_describe, value), strict=True)
        return addresses, kinds
    return value, value
