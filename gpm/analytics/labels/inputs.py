"""From the user's first labels, seeds and weights to what the kernels read."""

import math
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.compressed import CompressedGraph
from gpm.graph.graph import Graph, Vertices

SUM_BITS = 61  # The weights at a vertex sum to less than this power of two, which leaves a score room in int64.


class Start(NamedTuple):
    codes: Tensor
    """Each vertex's first label, as an int32 place in `names`."""
    names: np.ndarray | None
    """The distinct labels, ascending; None if each vertex starts with its own id."""
    fixed: Tensor | None
    weights: Tensor | None


def start_of(graph: Graph | CompressedGraph, initial: Any, fixed: Any, weights: Any) -> Start:
    codes, names, held = torch.arange(graph.num_vertices, dtype=torch.int32, device=graph.device), None, None
    if _is_mapping(fixed) and not isinstance(fixed, Mapping):
        raise InputError("a Series could hold ids or their labels; give fixed= its .tolist() or its .to_dict()")
    seeds = np.empty(0, dtype=int)
    if fixed is not None:
        seeds = _places(graph, list(fixed) if _is_mapping(fixed) else fixed, "fixed")
        held = torch.zeros_like(codes, dtype=torch.int8)
        held[seeds] = 1
    if initial is not None or _is_mapping(fixed):
        names, places = _first_labels(graph, initial, fixed, seeds)
        codes = torch.as_tensor(places, device=graph.device).int()
    return Start(codes, names, held, None if weights is None else _entry_weights(graph, weights))


def _is_mapping(values: Any) -> bool:
    return isinstance(values, Mapping) or hasattr(values, "to_dict")  # or a Series


def _array(values: Any) -> np.ndarray:
    if isinstance(values, Tensor):
        return values.detach().cpu().numpy()
    if isinstance(values, list | tuple | set | frozenset):
        import pandas as pd

        return pd.Series(list(values)).to_numpy()  # NumPy would turn a mixture into strings
    return np.asarray(values)


def _places(graph: Vertices, ids: Any, what: str) -> np.ndarray:
    import pandas as pd

    if (ids := _array(ids)).ndim != 1 or ids.dtype == bool:
        raise InputError(f"{what} must list vertex ids")
    try:
        places = pd.Index(graph.ids).get_indexer(ids)
    except TypeError as error:
        raise InputError(f"{what} must list vertex ids: {error}") from error
    if (places < 0).any():
        raise InputError(f"{what} names {ids[places < 0][:1].tolist()[0]!r}, which is not a vertex")
    return places


def _first_labels(graph: Vertices, initial: Any, fixed: Any, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    import pandas as pd

    from_ids = initial is None or _is_mapping(initial)
    labels, chosen = graph.ids if from_ids else _array(initial), np.zeros(graph.num_vertices, dtype=bool)
    if labels.shape != graph.ids.shape:
        raise InputError(f"initial needs a label for each of {graph.num_vertices:,} vertices, or a mapping from ids")
    for what, given in ("initial", initial), ("fixed", fixed):
        if _is_mapping(given) and len(given := dict(given.items())):
            values, places = _array(list(given.values())), _places(graph, list(given), what)
            labels = labels.astype(np.result_type(labels, values) if values.dtype.kind == labels.dtype.kind else object)
            labels[places], chosen[places] = values, True
    if pd.isna(labels).any():
        raise InputError("a first label is missing (None or NaN)")
    try:
        names, codes = np.unique(labels, return_inverse=True)
    except TypeError as error:
        raise InputError(
            f"ties go to the smallest label, so labels must compare with each other, and with the ids of vertices "
            f"that are given none: {error}"
        ) from error
    if from_ids:
        chosen[seeds] = True
        for label in labels[~chosen & np.isin(codes, codes[chosen])][:1].tolist():
            warnings.warn(
                f"the label {label!r} is also the id of a vertex that is given none, and so starts with it too; "
                "choose labels that are no ids, or name that vertex as well",
                stacklevel=4,
            )
    return names, codes


def _entry_weights(graph: Graph | CompressedGraph, weights: Any) -> Tensor:
    """An integer for each neighbour in the lists. Sums of floats would depend on their order, so they are scaled."""
    if not isinstance(graph, Graph):
        raise InputError("weights line up with a plain graph's edges; pass that, with plan={'compressed': True}")
    if isinstance(weights, str) or (hasattr(weights, "iloc") and weights.ndim == 1):
        raise InputError(
            "a column alone does not say which edge each weight is for, and graph.edges has an order of its own; "
            'give a table such as frame[["source", "target", "weight"]]'
        )
    edge = None
    if isinstance(weights, list | tuple) and weights and isinstance(weights[0], list | tuple):
        import pandas as pd

        weights = pd.DataFrame(weights)
    if getattr(weights, "ndim", 1) == 2:
        edge, weights = _listed_edges(graph, weights)
    elif not isinstance(weights, Tensor):
        weights = _array(weights)
    values = _real_numbers(weights).to(graph.device)
    if edge is None and values.shape != (graph.num_edges,):
        raise InputError(f"weights need one number for each of the {graph.num_edges:,} edges, or three columns")
    if not len(values):
        return values.new_zeros(2 * graph.num_edges, dtype=torch.int64)
    real = values.detach().double()
    if not (real.isfinite() & (real >= 0)).all():
        raise InputError("weights must be finite and not negative")
    ends = graph.edges if edge is None else graph.edges[edge]
    sum_bits = math.frexp(float(real.max()))[1] + int(torch.bincount(ends.view(-1)).max()).bit_length()
    if values.is_floating_point():
        half = (SUM_BITS - sum_bits) // 2  # in two steps, since the whole factor may be past a float's range
        values = (real * 2.0**half * 2.0 ** (SUM_BITS - sum_bits - half)).ceil()
    elif sum_bits > SUM_BITS:
        raise InputError(f"the weights at a vertex could pass the limit of 2**{SUM_BITS}; give them as floats")
    values = values.long()
    if edge is not None:
        values = values.new_zeros(graph.num_edges).index_add_(0, edge, values)
    return values[graph.index("edge of each entry", lambda: _keys(_both(graph.edges)).argsort().int() // 2)]


def _real_numbers(weights: Tensor | np.ndarray) -> Tensor:
    if isinstance(weights, np.ndarray):
        weights = _array(weights.tolist()) if weights.dtype == object and weights.ndim else weights
        if weights.dtype.kind in "biuf" and weights.itemsize <= 8:
            weights = torch.from_numpy(weights.astype(weights.dtype.newbyteorder("=")))
    if isinstance(weights, np.ndarray) or weights.is_complex():
        raise InputError("weights must be real numbers of up to 64 bits")
    return weights


def _both(edges: Tensor) -> Tensor:
    return torch.cat((edges, edges.flip(1)), 1).view(-1, 2)


def _keys(pairs: Tensor) -> Tensor:
    return pairs[:, 0].long() << 32 | pairs[:, 1]


def _listed_edges(graph: Graph, table: Any) -> tuple[Tensor, np.ndarray]:
    """The place in `graph.edges`, and the weight, of each row (id, id, weight) that is not a loop."""
    import pandas as pd

    if table.shape[1] != 3:
        raise InputError(f"a table of weights has three columns (two ids and a weight), not {table.shape[1]}")
    tails, heads, weights = (_array(getattr(table, "iloc", table)[:, column]) for column in range(3))
    if pd.isna(tails).any() or pd.isna(heads).any():
        raise InputError("an id is missing in the table of weights")
    proper = tails != heads
    places = np.stack([_places(graph, ids[proper], "weights") for ids in (tails, heads)], 1)
    pairs = torch.as_tensor(places, device=graph.device)
    wanted, known = _keys(pairs if graph.directed else pairs.sort(1).values), _keys(graph.edges)
    if len(stray := (~torch.isin(wanted, known)).nonzero()):
        raise InputError(f"weights name {tuple(graph.ids[places[int(stray[0])]].tolist())}, which is not an edge")
    return torch.searchsorted(known, wanted), weights[proper]
