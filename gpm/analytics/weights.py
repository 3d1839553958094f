"""From the user's weights to a number for each edge of a graph.

A table says which edge each weight is for. Bare numbers may follow the pairs that the user loaded, or `graph.edges`.
Their number mostly tells which. If it does not, and the two readings differ, the user must say.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Set
from decimal import Decimal
from fractions import Fraction
from numbers import Rational, Real
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.graph import Graph
from gpm.graph.labels import pair_keys
from gpm.inputs.columns import recognise
from gpm.inputs.containers import column, copied_rows, familiar, in_row_order, is_a
from gpm.inputs.ids import Finder, is_missing

EXACT_BITS = 40  # Decimals become exact integers if none then has more bits, which leaves room for their sums.
AS_TABLE = 'give a table of (id, id, weight), such as frame[["source", "target", "weight"]]'

Convert = Callable[[Tensor, Tensor], Tensor]
"""From the weights of some pairs of places, and those pairs, to the numbers that an algorithm adds up."""


class Weights(NamedTuple):
    edges: Tensor
    """Converted, and in line with `graph.edges`. An edge that was given several weights has their sum."""
    loops: tuple[Tensor, Tensor] | None = None
    """The vertex and the weight, as it was given, of each pair that is a loop."""


def edge_weights(graph: Graph, weights: Any, order: str | None, convert: Convert) -> Weights:
    """Read the arguments `weights` and `weight_order` of a public function."""
    if order not in (None, "input", "graph"):
        raise InputError(f"weight_order is 'input' or 'graph', not {order!r}")
    if isinstance(weights, str):
        raise InputError(f"a graph keeps no columns or attributes of its source; {AS_TABLE}")
    is_column = graph._rows.had_column(weights)
    weights = _gathered(familiar(weights))
    if weights.ndim == 2 or getattr(getattr(weights, "index", None), "nlevels", 1) == 2:
        if order is not None:
            raise InputError("weight_order= applies to bare numbers, and a table names its edges")
        return _summed(graph, *_table(graph, weights.reset_index() if weights.ndim == 1 else weights), convert)
    return _bare_numbers(graph, weights, order or ("input" if is_column else None), convert)


def as_reals(values: Tensor | np.ndarray) -> Tensor:
    """Weights as float64, or an error if they cannot be weights."""
    real = _numbers(values).detach().double()
    if not (real.isfinite() & (real >= 0)).all():
        raise InputError("weights must be finite and not negative")
    return real


def _gathered(weights: Any) -> Any:
    """The weights as a tensor, an array, a Series or a DataFrame."""
    if isinstance(weights, Mapping):
        if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in weights):
            raise InputError("a mapping of weights needs pairs of ids as its keys")
        rows = [(*pair, weight) for pair, weight in weights.items()]
    elif hasattr(weights, "ndim"):
        return weights.filled(0) if np.ma.isMaskedArray(weights) and weights.ndim == 1 else weights
    elif isinstance(weights, Iterable):
        rows = copied_rows(weights)
        if not rows or not hasattr(rows[0], "__len__") or isinstance(rows[0], str) or getattr(rows[0], "ndim", 1) == 0:
            return column(weights if isinstance(weights, Set) else rows, "weights")
    else:
        raise InputError(f"weights cannot be a {type(weights).__name__}; {AS_TABLE}")
    import pandas as pd

    return pd.DataFrame(rows or None, columns=None if rows else range(3), dtype=object)


def _table(graph: Graph, table: Any) -> tuple[Tensor, Tensor]:
    """The places of the two ends, and the weight, of each row."""
    if table.shape[1] != 3:
        raise InputError(f"a table of weights has three columns (two ids and a weight), not {table.shape[1]}")
    if is_a(table, "pandas", "DataFrame"):
        ends = recognise(list(map(str, table.columns))) or (0, 1)
        columns = [table.iloc[:, place] for place in (*ends, 3 - sum(ends))]
    else:
        columns = [table[:, place] for place in range(3)]
    tails, heads, weights = (column(each, "weights") for each in columns)
    if any(ids.dtype.kind not in "iu" and any(map(is_missing, ids)) for ids in (tails, heads)):
        raise InputError("an id is missing in the table of weights")
    finder = Finder(graph.ids)
    places = np.stack([finder.vertices(ids, "weights") for ids in (tails, heads)], 1)
    return torch.as_tensor(places, device=graph.device), _numbers(weights).to(graph.device)


def _bare_numbers(graph: Graph, weights: Any, order: str | None, convert: Convert) -> Weights:
    """The weight of each edge, from one number for each input pair or for each edge."""
    rows = graph._rows
    if is_a(weights, "pandas", "Series") and order != "graph":
        weights = in_row_order(weights, rows.frame_index, "weights")
    values = _numbers(weights if isinstance(weights, Tensor) else column(weights, "weights")).to(graph.device)
    edges = graph.num_edges
    pairs = edges if rows.sorted else edges + sum(graph.dropped) if rows.pairs is None else len(rows.pairs)
    lengths = {"input": pairs, "graph": edges}
    if not (
        orders := [name for name, length in lengths.items() if values.shape == (length,) and order in (None, name)]
    ):
        wanted = {"input": f"{pairs:,} pairs that were loaded", "graph": f"{edges:,} edges"}
        each = " or each of the ".join(text for name, text in wanted.items() if order in (None, name))
        raise InputError(f"weights need one number for each of the {each}, not {values.numel():,}; or {AS_TABLE}")
    if orders == ["graph"] or rows.sorted or (pairs == edges and bool((values == values[:1]).all())):
        return Weights(convert(values, graph._edges))
    by_input = None if rows.pairs is None else _summed(graph, *_input_rows(graph, values), convert)
    if by_input is not None and (orders == ["input"] or torch.equal(by_input.edges, convert(values, graph._edges))):
        return by_input
    say_input = AS_TABLE if by_input is None else 'say weight_order="input"'
    if orders == ["input"]:
        raise InputError(f"a graph that is large, or comes in chunks, does not keep the order of its pairs; {AS_TABLE}")
    raise InputError(
        "cannot tell which edge each weight is for, since graph.edges has an order of its own. If they follow the "
        f'pairs that you loaded, {say_input}; if they follow graph.edges, say weight_order="graph"'
    )


def _input_rows(graph: Graph, values: Tensor) -> tuple[Tensor, Tensor]:
    """The pairs that were loaded as places, and their values. A pair that became two arcs stands for each."""
    rows = graph._rows
    assert rows.pairs is not None
    places = rows.pairs.to(graph.device, torch.int64).contiguous()
    if not rows.numbered:
        places = torch.searchsorted(torch.as_tensor(graph._names), places)
    if rows.symmetric and graph.directed:
        proper = places[:, 0] != places[:, 1]
        return torch.cat((places, places[proper].flip(1))), torch.cat((values, values[proper]))
    return places, values


def _summed(graph: Graph, places: Tensor, values: Tensor, convert: Convert) -> Weights:
    """The weight of each edge, from those of some pairs of places."""
    proper = places[:, 0] != places[:, 1]
    loops = places[~proper, 0], values[~proper]
    places, values = places[proper], values[proper]
    wanted, known = pair_keys(*(places if graph.directed else places.sort(1).values).T), pair_keys(*graph._edges.T)
    for pair in places[~torch.isin(wanted, known)][:1].tolist():
        raise InputError(f"weights name {tuple(graph.ids[pair].tolist())}, which is not an edge")
    values = convert(values, places)
    return Weights(values.new_zeros(len(known)).index_add_(0, torch.searchsorted(known, wanted), values), loops)


def _numbers(weights: Tensor | np.ndarray) -> Tensor:
    """Real numbers as a tensor."""
    if isinstance(weights, np.ndarray):
        weights = _from_objects(weights.tolist()) if weights.dtype == object else weights
        if weights.dtype.kind in "biuf" and weights.itemsize <= 8:
            # PyTorch lacks most operations on unsigned integers, so they become signed wherever they fit.
            fits = weights.dtype.kind != "f" and int(weights.max(initial=0)) < 2**63
            weights = torch.from_numpy(weights.astype(np.int64 if fits else np.float64))
    if isinstance(weights, np.ndarray) or weights.is_complex():
        raise InputError("weights must be real numbers of up to 64 bits")
    return weights


def _from_objects(values: list[Any]) -> np.ndarray:
    """Decimals and fractions are multiplied by their common denominator, so that 0.1 and 0.2 tie with 0.3."""
    if any(map(is_missing, values)):
        raise InputError("a weight is missing; give 0 for an edge that has no vote")
    kinds = set(map(type, values))
    if not all(issubclass(kind, Real | Decimal) for kind in kinds):
        raise InputError("weights must be real numbers of up to 64 bits")
    if kinds == {int}:
        return np.array(values)
    if all(issubclass(kind, Rational | Decimal) for kind in kinds) and all(map(math.isfinite, values)):
        exact = list(map(Fraction, values))
        scale = math.lcm(*{each.denominator for each in exact})
        if max(map(abs, exact), default=0) * scale < 2**EXACT_BITS:
            return np.array([int(each * scale) for each in exact], dtype=np.int64)
    return np.array(values, dtype=np.float64)
