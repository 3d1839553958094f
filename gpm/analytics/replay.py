"""Repeating a sequence of launches that takes the host longer to make than the device to run."""

import threading
from collections.abc import Callable

import torch

from gpm.runtime.device import RECORDING, side_stream

# Whatever is launched on a stream that is recording becomes part of the record. So recordings have a stream that
# nothing else uses, and threads take turns on it.
_recording = threading.Lock()


class Replay:
    """The second call records its launches in a CUDA graph, and from then on calls replay them."""

    def __init__(self, device: torch.device) -> None:
        self._stream, self._compiled = side_stream(device, RECORDING), False
        self._graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, launch: Callable[[], None]) -> None:
        """`launch` must do the same in every call, and never wait for the device."""
        if self._stream is None or not self._compiled:
            launch()
            self._compiled = True
            return
        if self._graph is None:
            graph = torch.cuda.CUDAGraph()
            with _recording, self._stream:
                graph.capture_begin(capture_error_mode="relaxed")
                try:
                    launch()
                finally:
                    graph.capture_end()
            self._graph = graph
        self._graph.replay()
