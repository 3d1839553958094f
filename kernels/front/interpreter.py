"""The front end without a GPU: Triton's interpreter, where a wide tile is one NumPy array.

The interpreter has no lanes and no inline assembly, so the names of `gpu.py` are defined on the arrays. Triton has no
public hooks for the three changes that are made to it below, which is why pyproject.toml bounds its version.
"""

import dataclasses
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch


@contextmanager
def _interpreting() -> Iterator[None]:
    """Set TRITON_INTERPRET for a while. The rest of the environment is left alone, since other threads may read it."""
    before = os.environ.get("TRITON_INTERPRET")
    os.environ["TRITON_INTERPRET"] = "1"
    try:
        yield
    finally:
        if before is None:
            del os.environ["TRITON_INTERPRET"]
        else:
            os.environ["TRITON_INTERPRET"] = before


# Triton defines its own functions, such as the tl.sum that a user's intersection may call, while it is imported. That
# is before `triton.knobs` can be reached, so the choice goes through the environment.
with _interpreting():
    import triton.language as tl
    from triton.language.semantic import TritonSemantic
    from triton.runtime import interpreter
    from triton.runtime.jit import mangle_type

    mangle_type(0)  # Its first call imports the rest of Triton.

# Kernels wrap on purpose, and checking for it makes each addition several times slower.
_builder = interpreter.interpreter_builder
_builder.options = dataclasses.replace(_builder.options, sanitize_overflow=False)


def _as_mask(compare: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: interpreter.TensorHandle(compare(*operands).data.astype(bool, copy=False), tl.int1)


# The interpreter gives a comparison the type of its operands, which Triton 3.9 then refuses as a mask.
for _name in (name for name in dir(_builder) if name.startswith("create_icmp")):
    setattr(_builder, _name, _as_mask(getattr(_builder, _name)))

# It also fails to unwrap a constant that stands to the left of a tensor in an operation.
_to_tensor = TritonSemantic.to_tensor
TritonSemantic.to_tensor = lambda self, x, *more, **named: _to_tensor(
    self, x.value if isinstance(x, tl.constexpr) else x, *more, **named
)

# A launch patches `triton.language` and keeps its program id in a global, so threads must take turns. A fork waits for
# its turn too, or the child would inherit a lock that no thread will release.
_turn = threading.RLock()
os.register_at_fork(before=_turn.acquire, after_in_parent=_turn.release, after_in_child=_turn.release)


class _Function(interpreter.InterpretedFunction):
    def run(self, *args: Any, **kwargs: Any) -> Any:
        """Launch the function as a kernel."""
        with _turn:
            return super().run(*args, **kwargs)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Call it inside a kernel. The launch has patched the language, and doing so again would cost a millisecond."""
        return self.rewrite()(*args, **kwargs)


def jit(function: Callable | None = None, **options: Any) -> Any:
    """Declare a kernel or a function that kernels call. Compiler options mean nothing here."""
    return _Function(function, **options) if function else partial(_Function, **options)


def constant(function: Callable[..., Any]) -> Callable[..., Any]:
    """Declare plain Python that a kernel calls on its compile-time constants."""
    return lambda *arguments: function(*(getattr(argument, "value", argument) for argument in arguments))


def expect(job: str) -> None:
    """The interpreter compiles nothing."""


def processors(device: torch.device) -> int:
    return 1


def has_bit_product(device: torch.device) -> bool:
    return True


def has_fast_bit_product(device: torch.device) -> bool:
    """The interpreter chooses the plans that an H100 would."""
    return True


def _tensor(array: np.ndarray, like: tl.tensor) -> tl.tensor:
    kind = tl.block_type(like.dtype, list(array.shape)) if array.ndim == 2 else like.dtype
    return tl.tensor(interpreter.TensorHandle(array.astype(like.handle.data.dtype, copy=False), like.dtype), kind)


def _on_array(function: Callable[[np.ndarray], np.ndarray]) -> Callable[[tl.tensor], tl.tensor]:
    return lambda x: _tensor(function(x.handle.data), x)


row_sum = _on_array(lambda x: x.sum(1, keepdims=True))
row_max = _on_array(lambda x: x.max(1, keepdims=True))
row_or = _on_array(lambda x: np.bitwise_or.reduce(x, 1, keepdims=True))
column_sum = _on_array(lambda x: x.sum(0, keepdims=True))
total = _on_array(lambda x: x.sum().reshape(1))
largest = _on_array(lambda x: x.max().reshape(1))
popcount = _on_array(lambda x: np.bitwise_count(x.view(np.uint32)))
top_bit = _on_array(lambda x: np.frexp(x.view(np.uint32))[1] - 1)
one_bit = _on_array(lambda place: np.uint32(1) << place.view(np.uint32))


def tile(groups: int, width: int, subwarp: int) -> tuple[tl.tensor, tl.tensor]:
    return tl.arange(0, groups)[:, None], tl.arange(0, width)[None, :]


def row_scan(x: tl.tensor, subwarp: int) -> tl.tensor:
    return _tensor(x.handle.data.cumsum(1), x)


def add(counter: tl.tensor, amount: tl.tensor | int, live: tl.tensor) -> tl.tensor:
    return tl.atomic_add(counter + live.to(tl.int32) * 0, amount, live)


def swap_if_zero(slot: tl.tensor, value: tl.tensor, live: tl.tensor) -> tl.tensor:
    """This atomic takes no mask, so the other lanes swap a value for itself in a slot of their own."""
    spare = np.zeros(1, dtype=np.int64)
    addresses = np.where(live.handle.data, slot.handle.data, spare.ctypes.data)
    slots = tl.tensor(interpreter.TensorHandle(addresses.astype(np.uint64), slot.dtype), slot.type)
    return tl.atomic_cas(slots, value * 0, tl.where(live, value, 0))


def sync_warp() -> None:
    """One thread runs every lane."""


def bit_product(upper: tuple, lower: tuple, right: tuple) -> tuple[tl.tensor, ...]:
    def by_warp(pair: tuple) -> np.ndarray:
        return np.hstack([half.handle.data for half in pair]).view(np.uint64).reshape(-1, 8, 4)

    columns = by_warp(right)[:, None]
    counts = [np.bitwise_count(by_warp(rows)[:, :, None] & columns).sum(3).reshape(-1, 8) for rows in (upper, lower)]
    return tuple(_tensor(count[:, parity::2], right[0]) for count in counts for parity in (0, 1))
