"""The front end without a GPU: Triton's interpreter, where a wide tile is one NumPy array.

The interpreter has no lanes and no inline assembly, so the names of `gpu.py` are defined on the arrays.
"""

import dataclasses
import os
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import torch

# Triton reads this as it defines its own functions, such as the tl.sum that a user's intersection may call.
with patch.dict(os.environ, TRITON_INTERPRET="1"):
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


# A comparison keeps its operands' type, which Triton 3.9 then refuses as a mask.
for _name in (name for name in dir(_builder) if name.startswith("create_icmp")):
    setattr(_builder, _name, _as_mask(getattr(_builder, _name)))

# Nor does it unwrap a constant on the left of a tensor.
_to_tensor = TritonSemantic.to_tensor
TritonSemantic.to_tensor = lambda self, x, *more, **named: _to_tensor(
    self, x.value if isinstance(x, tl.constexpr) else x, *more, **named
)


class _Function(interpreter.InterpretedFunction):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """A call inside a kernel. The launch has patched the language; doing so again would cost a millisecond."""
        return self.rewrite()(*args, **kwargs)


def jit(function: Callable | None = None, **options: Any) -> Any:
    """Declare a kernel or a function that kernels call. Compiler options mean nothing here."""
    return _Function(function, **options) if function else partial(_Function, **options)


def constant(function: Callable[..., Any]) -> Callable[..., Any]:
    """Declare plain Python that a kernel calls on its compile-time constants."""
    return lambda *arguments: function(*(getattr(argument, "value", argument) for argument in arguments))


def processors(device: torch.device) -> int:
    return 1


def has_bit_product(device: torch.device) -> bool:
    return True


def has_fast_bit_product(device: torch.device) -> bool:
    return True


def _tensor(array: np.ndarray, like: tl.tensor) -> tl.tensor:
    kind = tl.block_type(like.dtype, list(array.shape)) if array.ndim == 2 else like.dtype
    return tl.tensor(interpreter.TensorHandle(array.astype(like.handle.data.dtype, copy=False), like.dtype), kind)


def _on_array(function: Callable[[np.ndarray], np.ndarray]) -> Callable[[tl.tensor], tl.tensor]:
    return lambda x: _tensor(function(x.handle.data), x)


row_sum = _on_array(lambda x: x.sum(1, keepdims=True))
row_max = _on_array(lambda x: x.max(1, keepdims=True))
row_or = _on_array(lambda x: np.bitwise_or.reduce(x, 1, keepdims=True))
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
