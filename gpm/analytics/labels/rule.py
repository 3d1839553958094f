"""What a user can change about a round of label propagation."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.kernels.labels.scoring import Hooks

ARGUMENTS = {"announce": 4, "weigh": 4, "score": 4, "ceiling": 2, "update": 6}


@dataclass(frozen=True, eq=False)
class Rule:
    """Triton functions for the steps of a round. One that is left out does what classic propagation does.

    Hooks see vertices as places in `graph.ids`, and labels as places among the distinct first labels.
    """

    announce: Any = None
    """(state, vertex, label, round) -> the label that the neighbours hear."""
    weigh: Any = None
    """(state, vertex, neighbour, weight) -> the integer weight of the neighbour's vote."""
    score: Any = None
    """(state, vertex, label, weight) -> an integer, which must not fall as the summed weight grows."""
    ceiling: Any = None
    """(state, weight) -> a score that no label with at most this weight exceeds. It lets counting stop early."""
    update: Any = None
    """(state, vertex, label, winner, round, live) -> the next label. It may store to the state where `live`."""
    state: tuple[Tensor, ...] = ()
    """Tensors on the graph's device, which the hooks get as pointers."""
    prepare: Callable[[Tensor, int], Any] | None = None
    """Called with the labels and the round before each round, to bring the state up to date in PyTorch."""
    depends: Literal["neighbours", "labels", "anything"] = "anything"
    """What decides a vertex's next label: its own and its neighbours' labels, all the labels, or more than that."""

    def __post_init__(self) -> None:
        for name, hook in self.hooks._asdict().items():
            if hook is not None and not hasattr(hook, "fn"):
                raise InputError(f"a rule's {name} must be a function under gpm.kernels.lanes.jit, not {hook!r}")
            if hook is not None and len(inspect.signature(hook.fn).parameters) != ARGUMENTS[name]:
                raise InputError(f"a rule's {name} must take {ARGUMENTS[name]} arguments; see docs/labels.md")
        if self.prepare is not None and not callable(self.prepare):
            raise InputError(f"a rule's prepare must be a function, not {self.prepare!r}")
        if self.ceiling is not None and self.score is None:
            raise InputError("a rule's ceiling bounds its score; give both")
        if self.depends not in ("neighbours", "labels", "anything"):
            raise InputError(f"depends must be neighbours, labels or anything, not {self.depends!r}")

    @property
    def hooks(self) -> Hooks:
        return Hooks(self.announce, self.weigh, self.score, self.ceiling, self.update)

    def check_state(self, device: torch.device) -> None:
        if type(self.state) is not tuple or not all(isinstance(t, Tensor) and t.device == device for t in self.state):
            raise InputError(f"a rule's state must be a tuple of tensors on {device}")


CLASSIC = Rule(depends="neighbours")
