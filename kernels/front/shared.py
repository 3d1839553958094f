"""Loads and atomics at any place in a program's shared memory, for which Triton has no names.

A *room* is an array of 32-bit words there. Without a GPU it is ordinary memory, which the programs use in turn.
"""

from functools import cache
from typing import TYPE_CHECKING

import torch

from gpm.kernels.lanes import INTERPRETED, add, constant, jit, sync_warp, tile, tl

if INTERPRETED and not TYPE_CHECKING:
    _memory = cache(lambda words: torch.empty(words, dtype=torch.int32))
    _address = constant(lambda words: _memory(words).data_ptr())

    @jit
    def new_room(WORDS: tl.constexpr):
        return tl.full((), _address(WORDS), tl.int64).to(tl.pointer_type(tl.int32))

    def clear(room: tl.tensor, words: int) -> None:
        _memory(getattr(words, "value", words)).zero_()

    def barrier() -> None:
        """One thread runs every lane."""

    @jit
    def read(room, word):
        return tl.load(room + word)

    @jit
    def swap(room, word, value):
        return tl.where(value != 0, tl.atomic_xchg(room + word, value, value != 0), 0)

    @jit
    def claim(room, word, value):
        return tl.where(value != 0, tl.atomic_cas(room + word, value * 0, value), 0)

    @jit
    def increase(room, word, amount):
        return add((room + word).to(tl.pointer_type(amount.dtype)), amount, amount != 0) * (amount != 0)

else:

    @constant
    def _declaration(words: int) -> str:
        return f"{{ .shared .align 16 .b32 room[{words}]; mov.u32 $0, room; }}"

    @jit
    def new_room(WORDS: tl.constexpr):
        """Each call in the source takes memory of its own."""
        return tl.inline_asm_elementwise(_declaration(WORDS), "=r", [], tl.int32, False, 1)

    @jit
    def barrier():
        """Let all the lanes of the program see each other's stores."""
        if tl.num_warps() == 1:
            sync_warp()
        else:
            tl.inline_asm_elementwise("barrier.sync 0; mov.b32 $0, 0;", "=r", [], tl.int32, False, 1)

    @jit
    def read(room, word):
        return tl.inline_asm_elementwise("ld.shared.b32 $0, [$1];", "=r,r", [room + 4 * word], tl.int32, False, 1)

    @jit
    def swap(room, word, value):
        """Store a value, and return what was there. A value of zero is not stored, and gets zero."""
        return tl.inline_asm_elementwise(
            "{ .reg .pred p; setp.ne.s32 p, $2, 0; mov.b32 $0, 0; @p atom.shared.exch.b32 $0, [$1], $2; }",
            "=&r,r,r",
            [room + 4 * word, value],
            tl.int32,
            False,
            1,
        )

    @jit
    def clear(room, WORDS: tl.constexpr):
        """Zero the whole room, after the accesses before this and before those after it."""
        lane = tile(32 * tl.num_warps(), 1, 1)[0]
        barrier()
        for first in tl.static_range(0, WORDS, 128 * tl.num_warps()):
            at = room + 4 * first + 16 * lane
            tl.inline_asm_elementwise(
                "st.shared.v4.b32 [$1], {0,0,0,0}; mov.b32 $0, 0;", "=r,r", [at], tl.int32, False, 1
            )
        barrier()

    @jit
    def claim(room, word, value):
        """Store a value if the word holds zero, and return what was there. A value of zero gets zero."""
        return tl.inline_asm_elementwise(
            "{ .reg .pred p; setp.ne.s32 p, $2, 0; mov.b32 $0, 0; @p atom.shared.cas.b32 $0, [$1], 0, $2; }",
            "=&r,r,r",
            [room + 4 * word, value],
            tl.int32,
            False,
            1,
        )

    @jit
    def increase(room, word, amount):
        """Add to a word, or an int64 to two, and return what was there. An amount of zero gets zero."""
        return tl.inline_asm_elementwise(
            _addition(amount.dtype.primitive_bitwidth),
            "=&l,r,l" if amount.dtype == tl.int64 else "=&r,r,r",
            [room + 4 * word, amount],
            amount.dtype,
            False,
            1,
        )

    @constant
    def _addition(bits: int) -> str:
        return (
            f"{{ .reg .pred p; setp.ne.b{bits} p, $2, 0; mov.b{bits} $0, 0; @p atom.shared.add.u{bits} $0, [$1], $2; }}"
        )
