"""Streaming from the host: each piece is copied to the device while the one before it is worked on."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from typing import Any, TypeVar

import torch
from torch import Tensor

from gpm.runtime.device import UPLOADING, side_stream

T = TypeVar("T")


def streamed(loads: Iterable[Callable[[], T]], device: torch.device) -> Iterator[T]:
    """What each of some functions puts on the device: a tensor, or tuples of tensors.

    The functions run one piece ahead, on a stream of their own, after the work on the piece before the last. So two
    pieces are on the device at a time, and they may take turns in two buffers.
    """
    copier = side_stream(device, UPLOADING)
    worker = copier and torch.accelerator.current_stream(device)

    def start(load: Callable[[], T]) -> tuple[T, Any]:
        if copier and worker:
            copier.wait_stream(worker)
        with copier or nullcontext():
            return load(), copier and copier.record_event()

    coming = arrival = None
    try:
        for load in chain(loads, [None]):
            if arrival:
                arrival.synchronize()  # A host that ran further ahead would hold more pieces.
            current, coming = coming, None
            coming = load and start(load)
            if current:
                if worker:
                    worker.wait_event(arrival := current[1])
                    _keep_for(worker, current[0])
                yield current[0]
    finally:
        if worker and copier and coming:  # An abandoned copy must end before its buffer is used for anything else.
            worker.wait_stream(copier)


def _keep_for(stream: torch.Stream, piece: Any) -> None:
    """Tell PyTorch not to reuse the copying stream's memory until another stream is done with it."""
    if isinstance(piece, Tensor) and piece.is_cuda:
        piece.record_stream(stream)
    for part in piece if isinstance(piece, tuple) else ():
        _keep_for(stream, part)
