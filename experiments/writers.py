"""A result as Arrow tables in the user's ids, and those as text or Parquet, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from torch import Tensor

from gpm.experiments import answers
from gpm.experiments.job import Job
from gpm.experiments.outputs import SEPARATORS
from gpm.experiments.rows import Rows
from gpm.runtime.trace import phase

# Text is built in memory with 32-bit offsets, so this many rows at a time.
TEXT_ROWS = 1 << 16


def table(job: Job, data: Any, result: Any, places: Tensor | slice = slice(None)) -> pa.Table:
    name = job.task.name.replace("-", "_")
    if isinstance(result, Rows):
        frame = result.frame()  # A workbook's column may mix numbers and text, and names may repeat.
        columns = [column.infer_objects() for _, column in frame.items()]
        return pa.table([pa.array(c.astype(str) if c.dtype == object else c) for c in columns], names=list(frame))
    if isinstance(result, np.ndarray):
        return pa.table({"vertex": result})
    if isinstance(result, Tensor) and result.ndim:
        chosen, named = result[places], job.task.special.get("communities")
        values = {name: answers.labels_as_ids(data, chosen) if named else chosen.cpu().numpy()}
        if job.task.arguments.get("per") == "edge":
            source, target = data.ids[data.edges[places].cpu().numpy().T]
            return pa.table({"source": source, "target": target} | values)
        rows = places.cpu().numpy() if isinstance(places, Tensor) else places
        ids = {"vertex": data.ids[rows]} if hasattr(data, "ids") else {"row": np.arange(len(result))[rows]}
        return pa.table(ids | values)
    # Counts go out as digits, since they may have any number of them.
    answer = answers.summarise(result)
    if isinstance(result, Mapping):
        keys = ("size", "count") if all(isinstance(key, int) for key in result) else ("name", "value")
        return pa.table(dict(zip(keys, (list(result), list(map(str, answer.values()))), strict=True)))
    return pa.table({name: [str(answer)]})


def listing(data: Any, batches: Iterator[Any]) -> Iterator[pa.Table]:
    """The tables of a listing. The first is empty, so that a listing of nothing has a schema too."""
    yield pa.table({"vertices": pa.array([], pa.large_list(pa.array(data.ids[:1]).type))})
    yield from map(_listed, batches)


def _listed(batch: Any) -> pa.Table:
    """A batch of a listing: an [n, k] array of ids, or `gpm.Cliques`."""
    if isinstance(batch, np.ndarray):
        offsets, vertices = np.arange(len(batch) + 1) * batch.shape[1], batch.ravel()
    else:
        offsets, vertices = batch.offsets, batch.vertices
    return pa.table({"vertices": pa.LargeListArray.from_arrays(offsets, pa.array(vertices))})


def write(path: Path, kind: str, tables: Iterable[pa.Table]) -> int:
    """Write tables of one schema, and count their rows."""
    tables = iter(tables)
    first, rows = next(tables), 0
    with _writer(path, kind, first.schema) as append:
        for table in chain([first], tables):
            rows += len(table)
            with phase("write"):
                append(table)
    return rows


@contextmanager
def _writer(path: Path, kind: str, schema: pa.Schema) -> Iterator[Callable[[pa.Table], None]]:
    if kind == ".parquet":
        with pq.ParquetWriter(path, schema) as parquet:
            yield lambda table: parquet.write_table(table.cast(schema))
        return
    with path.open("wb") as file:
        if schema.names != ["vertices"]:  # a listing is a clique a line, with no header
            file.write(
                (SEPARATORS[kind].join(_fields(pa.array(schema.names), SEPARATORS[kind]).to_pylist()) + "\n").encode()
            )
        yield lambda table: file.writelines(_text(batch, SEPARATORS[kind]) for batch in table.to_batches(TEXT_ROWS))


def _text(batch: pa.RecordBatch, separator: str) -> bytes:
    fields = [_fields(column, separator) for column in batch.columns]
    lines = pc.binary_join_element_wise(pc.binary_join_element_wise(*fields, separator), "", "\n")
    return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer().to_pybytes()


def _fields(column: pa.Array, separator: str) -> pa.Array:
    """A column as text, quoted as in CSV where it has to be."""
    if pa.types.is_large_list(column.type):
        offsets = pc.subtract(column.offsets, column.offsets[0]).cast(pa.int32())
        return pc.binary_join(pa.ListArray.from_arrays(offsets, _fields(column.flatten(), separator)), separator)
    is_text = (
        pa.types.is_string(column.type) or pa.types.is_large_string(column.type) or pa.types.is_dictionary(column.type)
    )
    column = column.cast(pa.string()).fill_null("")
    if not is_text:
        return column
    if separator == ",":  # a spreadsheet would run these as formulas
        number = pc.match_substring_regex(column, r"^[+-]?[0-9.,]+([eE][+-]?[0-9]+)?$")
        column = pc.if_else(number, column, pc.replace_substring_regex(column, r"^([=+@\t\r]|-.)", r"'\1"))
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(column, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(column, f'["\r\n{separator}]|^$'), quoted, column)
