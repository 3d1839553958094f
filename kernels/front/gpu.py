"""The GPU front end: Triton's explicit layouts (Gluon), and the single instructions that it has no name for."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import Any

import torch
from triton.experimental.gluon import language as tl
from triton.experimental.gluon._runtime import GluonJITFunction
from triton.runtime.jit import ConstexprFunction, JITCallable

from gpm.kernels.front import compiling


class _SteadyKey(JITCallable):
    @cached_property
    def cache_key(self) -> str:
        """Triton's key for the function, made the same in every process.

        Triton mixes in the global constants of those callees that it has hashed before, so the key would depend on
        which kernel a process launched first. Each callee's own key covers its constants, so it can forget them. They
        also serve to notice a global that has changed, for which a user's function keeps them.
        """
        key = super().cache_key
        if self.__module__.startswith("gpm."):
            self.used_global_vals: dict = {}
        return key


class _Constant(_SteadyKey, ConstexprFunction):
    pass


class _Function(_SteadyKey, GluonJITFunction):
    def create_binder(self) -> Any:
        """Triton chooses its compiler here, before a kernel's first launch on a device."""
        binder = super().create_binder()
        self.compile: Callable[..., Any] = partial(compiling.compile_once, self.compile)
        return binder


def jit(function: Callable | None = None, **options: Any) -> Any:
    """Declare a kernel or a function that kernels call."""
    return _Function(function, **options) if function else partial(_Function, **options)


def constant(function: Callable) -> Any:
    """Declare plain Python that a kernel calls on its compile-time constants."""
    return _Constant(function)


def expect(job: str) -> None:
    """Say which job begins, so that its kernels can be compiled side by side if they are not cached."""
    compiling.expect(job, _capability)


def _capability() -> int:
    major, minor = torch.cuda.get_device_capability()
    return 10 * major + minor


def processors(device: torch.device) -> int:
    """How many multiprocessors the device has."""
    return _properties(device).multi_processor_count


def has_bit_product(device: torch.device) -> bool:
    """Whether `bit_product` compiles for the device."""
    return _properties(device).major >= 8


def has_fast_bit_product(device: torch.device) -> bool:
    """Whether `bit_product` is one instruction on the device, so that a plan may choose it by default.

    It is on Ampere, Ada and Hopper. For Blackwell, the assembler emulates it with many 8-bit products.
    """
    return _properties(device).major in (8, 9)


_properties = cache(torch.cuda.get_device_properties)


@constant
def _layout(groups: int, width: int, subwarp: int, warps: int) -> tl.DistributedLinearLayout:
    """Which register, lane and warp holds each element of a tile.

    It is given as a linear layout, since a BlockedLayout would keep a copy of each [groups, 1] value for every one of
    the adjacent columns that a lane holds.
    """

    def steps(axis: int, first: int, end: int) -> list[list[int]]:
        return [[(1 - axis) << bit, axis << bit] for bit in range(first.bit_length() - 1, end.bit_length() - 1)]

    run, per_warp = min(width // subwarp, 4), 32 // subwarp
    registers = steps(1, 1, run) + steps(1, run * subwarp, width) + steps(0, per_warp * warps, groups)
    lanes = steps(1, run, run * subwarp) + steps(0, 1, per_warp)
    return tl.DistributedLinearLayout(registers, lanes, steps(0, per_warp, per_warp * warps), [], [groups, width])


@jit
def tile(GROUPS: tl.constexpr, WIDTH: tl.constexpr, SUBWARP: tl.constexpr):
    """The row and column indices of a tile. SUBWARP lanes share a row, in runs of up to four columns (16 bytes)."""
    layout: tl.constexpr = _layout(GROUPS, WIDTH, SUBWARP, tl.num_warps())
    group = tl.arange(0, GROUPS, tl.SliceLayout(1, layout))
    column = tl.arange(0, WIDTH, tl.SliceLayout(0, layout))
    return group[:, None], column[None, :]


@jit
def row_sum(x):
    return tl.sum(x, 1, keep_dims=True)


@jit
def row_max(x):
    return tl.max(x, 1, keep_dims=True)


@jit
def row_or(x):
    return tl.reduce_or(x, 1, keep_dims=True)


@jit
def column_sum(x):
    return tl.sum(x, 0, keep_dims=True)


@jit
def _plus(a, b):
    return a + b


@jit
def row_scan(x, SUBWARP: tl.constexpr):
    """The running sums along each row of a one-warp tile. Triton 3.6 scans only blocked layouts."""
    blocked: tl.constexpr = tl.BlockedLayout([1, 4], [32 // SUBWARP, SUBWARP], [1, 1], [1, 0])
    return tl.convert_layout(tl.associative_scan(tl.convert_layout(x, blocked), 1, _plus), x.type.layout)


@jit
def total(x):
    return tl.sum(tl.sum(x, 1), 0)


@jit
def largest(x):
    return tl.max(tl.max(x, 1), 0)


@jit
def add(counter, amount, live):
    """Add atomically where `live`, and return what was there. The counter and the amount may be scalars."""
    zero = live.to(tl.int32) * 0
    counter += zero
    if len(live.shape) == 2 and live.shape[1] == 1:
        # Triton 3.6 aborts on an atomic over one column of a layout whose lanes hold several, so drop that axis.
        address = tl.max(counter.to(tl.int64), 1).to(counter.dtype)
        return tl.atomic_add(address, tl.max(amount + zero, 1), tl.max(live, 1) != 0, sem="relaxed")[:, None]
    else:
        return tl.atomic_add(counter, amount + zero, live, sem="relaxed")


@jit
def swap_if_zero(slot, value, live):
    """Where `live`, store an int64 if the slot holds zero, atomically, and return what was there."""
    return tl.inline_asm_elementwise(
        "{ .reg .pred p; setp.ne.s32 p, $3, 0; mov.b64 $0, 0; @p atom.global.relaxed.gpu.cas.b64 $0, [$1], 0, $2; }",
        "=&l,l,l,r",
        [slot.to(tl.int64), value, live.to(tl.int32)],
        tl.int64,
        False,
        1,
    )


@jit
def popcount(x):
    return tl.inline_asm_elementwise("popc.b32 $0, $1;", "=r,r", [x], tl.int32, True, 1)


@jit
def top_bit(x):
    """The place of the highest bit that is set, or -1."""
    return tl.inline_asm_elementwise("bfind.u32 $0, $1;", "=r,r", [x], tl.int32, True, 1)


@jit
def one_bit(place):
    """1 << place, or 0 for a place outside the word."""
    return tl.inline_asm_elementwise("shl.b32 $0, 1, $1;", "=r,r", [place], tl.int32, True, 1)


@jit
def sync_warp():
    """Let the lanes of a warp see each other's stores."""
    tl.inline_asm_elementwise("bar.warp.sync -1; mov.b32 $0, 0;", "=r", [], tl.int32, False, 1)


@jit
def bit_product(upper, lower, right):
    """popcount(row & column) for 16 rows and 8 columns of 256 bits, on a tensor core.

    Each warp holds 8 groups of 4 lanes, and an operand is a pair of words a lane. Group g gives row g (`upper`),
    row g + 8 (`lower`) and column g. Its lane t gets both rows' counts against columns 2t and 2t + 1.
    """
    return tl.inline_asm_elementwise(
        "mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc {$0,$1,$2,$3}, {$4,$5,$6,$7}, {$8,$9}, {0,0,0,0};",
        "=r,=r,=r,=r,r,r,r,r,r,r",
        [upper[0], lower[0], upper[1], lower[1], right[0], right[1]],
        (tl.int32, tl.int32, tl.int32, tl.int32),
        False,
        1,
    )
