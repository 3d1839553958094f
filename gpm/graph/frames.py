"""Results as pandas DataFrames in the user's ids: values for each vertex or edge, and listings."""

from collections.abc import Generator, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from gpm.errors import InputError
from gpm.graph.labels import Labels
from gpm.inputs.containers import column, is_a
from gpm.runtime.download import to_host

if TYPE_CHECKING:
    import pandas as pd


class Listing(Iterator[Any]):
    """The batches of a listing whose rows have one length. It knows their columns, even if there is no row."""

    def __init__(self, batches: Iterator[Any], columns: Sequence[Hashable] | int) -> None:
        """`columns` are the names of a pattern's vertices, or the size of a clique."""
        self.batches, self.columns = batches, columns

    def __next__(self) -> Any:
        return next(self.batches)

    def close(self) -> None:
        """End the search, and free what it holds."""
        if isinstance(self.batches, Generator):
            self.batches.close()


def frame(ids: np.ndarray, edges: Tensor | None, result: Any, per: str | None, columns: Any) -> "pd.DataFrame":
    """`Graph.frame`, for a graph with these ids and edges. A compressed graph has no edges to give."""
    import pandas as pd

    sizes = {"vertex": len(ids)} | ({} if edges is None else {"edge": len(edges)})
    if per not in (None, *sizes):
        raise InputError(f"per must be {' or '.join(map(repr, sizes))}, not {per!r}")
    if columns is not None:
        columns = [columns] if isinstance(columns, str) else column(columns, "columns").tolist()
    if per is None and _is_listing(result):
        return _of_listing(result, ids, columns)
    if per is None and isinstance(result, np.ndarray) and result.ndim == 2:
        raise InputError(
            "this array could be a batch of a listing, or a row of values for each vertex or edge; "
            "put a batch in a list, or say per='vertex' or per='edge'"
        )
    vertices = pd.Index(ids.copy(), name="vertex")
    results = result if isinstance(result, Mapping) else {"value": result}
    if per is None and any(getattr(values, "shape", ())[1:] == (len(ids),) for values in results.values()):
        raise InputError(
            "this matrix could have a column for each vertex, and a frame needs rows; "
            "give its .T if so, and say per='vertex' or per='edge'"
        )
    named = [part for name, values in results.items() for part in _columns(name, values, vertices)]
    kinds = [kind for kind, size in sizes.items() if per in (None, kind) and all(len(v) == size for _, v in named)]
    if not kinds:
        wanted = " or for each ".join(f"{kind} ({size:,})" for kind, size in sizes.items() if per in (None, kind))
        given = ", ".join(f"{name!r} has {len(values):,}" for name, values in named)
        raise InputError(f"a frame needs a value for each {wanted}, but {given}")
    if len(kinds) > 1:
        raise InputError("these values fit both the vertices and the edges; say per='vertex' or per='edge'")
    index = vertices
    if edges is not None and kinds == ["edge"]:
        index = pd.MultiIndex([vertices] * 2, list(to_host(edges.T.contiguous())), names=["source", "target"])
    table = pd.DataFrame(dict(enumerate(values for _, values in named)), index=index)
    return table.set_axis(_checked([name for name, _ in named] if columns is None else columns, len(named)), axis=1)


def _columns(name: Hashable, values: Any, vertices: "pd.Index") -> list[tuple[Hashable, np.ndarray]]:
    """The named columns of one result. A matrix has several, which are numbered from zero."""
    if isinstance(values, Labels):
        values = column(list(values.code_of), "labels")[values.codes.cpu().numpy()]
    if is_a(values, "pandas", "Series") and not values.index.equals(vertices):
        raise InputError(f"the index of the Series {name!r} is not the graph's ids; join it to the frame instead")
    if isinstance(values, Tensor):
        values = to_host(values.detach())
    if isinstance(values, np.ndarray) and values.ndim == 2:
        return [(f"{name}_{place}", each) for place, each in enumerate(values.T)]
    if not isinstance(values, Iterable):
        kind = type(values).__name__
        raise InputError(
            f"a frame takes values for each vertex or edge, or a listing, but {name!r} has the type {kind}"
        )
    return [(name, column(values, str(name)))]


def _is_listing(result: Any) -> bool:
    if isinstance(result, list):
        return all(map(_is_batch, result))
    return isinstance(result, Iterator) or _are_cliques(result)


def _is_batch(batch: Any) -> bool:
    return _are_cliques(batch) or ((isinstance(batch, np.ndarray) or _are_places(batch)) and batch.ndim == 2)


def _are_cliques(batch: Any) -> bool:
    return is_a(batch, "gpm.mining.engine.listing", "Cliques")


def _are_places(values: Any) -> bool:
    return isinstance(values, Tensor) and values.dtype == torch.int32


def _in_ids(batch: Any, ids: np.ndarray) -> Any:
    """A batch as it is without `on_device`."""
    if _are_cliques(batch) and _are_places(batch.vertices):
        return replace(batch, offsets=to_host(batch.offsets), vertices=_in_ids(batch.vertices, ids))
    return ids[to_host(batch.contiguous())] if _are_places(batch) else batch


def _of_listing(listing: Any, ids: np.ndarray, columns: Sequence[Hashable] | None) -> "pd.DataFrame":
    """A row for each match. Cliques of different sizes get a row for each member instead."""
    import pandas as pd

    batches = [_in_ids(batch, ids) for batch in ([listing] if _are_cliques(listing) else listing)]
    if not all(map(_is_batch, batches)) or len({getattr(batch, "shape", ())[1:] for batch in batches}) > 1:
        raise InputError("a frame takes the batches of one listing; give values for vertices or edges as a list")
    if batches and not _are_cliques(batches[0]):
        own = listing.columns if isinstance(listing, Listing) else batches[0].shape[1]
    else:
        own = listing.columns if isinstance(listing, Listing) else None if batches else columns
    if own is None:
        sizes = np.concatenate([np.empty(0, np.int64), *(np.diff(batch.offsets) for batch in batches)])
        members = np.concatenate([ids[:0], *(batch.vertices for batch in batches)])
        table = pd.DataFrame({"clique": np.arange(len(sizes)).repeat(sizes), "size": sizes.repeat(sizes)})
        table["vertex"] = members
    else:
        names = clique_columns(own) if isinstance(own, int) else own
        rows = np.concatenate([ids[:0].reshape(0, len(names)), *batches])
        table = pd.DataFrame(rows, columns=pd.Index(list(names), tupleize_cols=False), copy=False)
    return table if columns is None else table.set_axis(_checked(columns, table.shape[1]), axis=1)


def clique_columns(size: int) -> list[str]:
    """The names of the columns of a listing of cliques."""
    return [f"vertex_{place + 1}" for place in range(size)]


def _checked(names: Sequence[Hashable], width: int) -> Sequence[Hashable]:
    if len(names) != width:
        raise InputError(f"columns= needs a name for each of {width:,} columns, not {len(names):,}")
    return names
