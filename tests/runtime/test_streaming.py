from functools import partial

import pytest
import torch

from gpm.runtime.device import pick_device
from gpm.runtime.streaming import streamed


@pytest.mark.parametrize("count", [0, 1, 2, 9])
def test_pieces_may_take_turns_in_two_buffers(count):
    device, size = pick_device(), 1 << 20
    source = torch.arange(count)[:, None].repeat(1, size)
    source = source.pin_memory() if device.type == "cuda" and count else source
    buffers = torch.empty((2, size), dtype=torch.int64, device=device)
    loads = (partial(buffers[number % 2].copy_, piece, non_blocking=True) for number, piece in enumerate(source))
    sums = [piece.sort().values.sum() for piece in streamed(loads, device)]
    assert list(map(int, sums)) == [number * size for number in range(count)]
