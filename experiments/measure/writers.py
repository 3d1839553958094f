"""Turning a result into Arrow tables in the user's ids, and writing those as text or Parquet, a batch at a time."""

import os
import pkgutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from torch import Tensor

from gpm.experiments.job import SEPARATORS, Job
from gpm.experiments.measure import answers
from gpm.experiments.tasks.patterns import clique_columns
from gpm.experiments.tasks.rows import Rows
from gpm.runtime.trace import phase

# Text is built in memory with 32-bit offsets, so it is written this many rows at a time.
TEXT_ROWS = 1 << 16


def table(job: Job, data: Any, result: Any, places: Tensor | slice = slice(None)) -> pa.Table:
    """Any result but a listing, as a table. `places` picks some rows of a tensor."""
    name = job.task.name.replace("-", "_")
    if isinstance(result, Rows):
        frame = result.frame()  # A workbook's column may mix numbers and text, and names may repeat.
        columns = [column.infer_objects() for _, column in frame.items()]
        return pa.table([pa.array(c.astype(str) if c.dtype == object else c) for c in columns], names=list(frame))
    if isinstance(result, np.ndarray):
        return pa.table(
            {"vertex": data.ids, name: result} if answers.is_per_vertex(data, result) else {"vertex": result}
        )
    if isinstance(result, Tensor) and result.ndim:
        chosen, named = result[places], job.task.special.get("communities")
        values = {name: answers.labels_as_ids(data, chosen) if named else chosen.cpu().numpy()}
        if result.ndim == 2:
            values = {f"{name}_{place}": column for place, column in enumerate(values[name].T)}
        if job.task.arguments.get("per", job.task.special.get("per")) == "edge":
            source, target = data.ids[data._edges[places].cpu().numpy().T]
            return pa.table({"source": source, "target": target} | values)
        rows = places.cpu().numpy() if isinstance(places, Tensor) else places
        ids = {"vertex": data.ids[rows]} if hasattr(data, "ids") else {"row": np.arange(len(result))[rows]}
        return pa.table(ids | values)
    # Counts are written as text, since they can pass 64 bits.
    answer = answers.summarise(result)
    if isinstance(result, Mapping):
        keys = ("size", "count") if all(isinstance(key, int) for key in result) else ("name", "value")
        return pa.table(dict(zip(keys, (list(result), list(map(str, answer.values()))), strict=True)))
    return pa.table({name: [str(answer)]})


def write_listing(job: Job, data: Any, batches: Iterator[Any]) -> int:
    """Write a listing to the job's staged output, and count its rows."""
    assert job.output and job.staged_output
    path, kind = job.staged_output, job.output.suffix
    # The first table is empty, so that a listing of nothing has a schema too.
    empty = pa.table({"vertices": pa.array([], pa.large_list(pa.array(data.ids[:1]).type))})
    tables = chain([empty], map(_listed, batches))
    if kind != ".csv":
        return write(path, kind, tables, header=[])
    if columns := job.task.special.get("columns"):
        return write(path, kind, tables, pkgutil.resolve_name(columns)(data, **job.task.arguments))
    # The header needs the length of the longest row, so the rows wait in a temporary file until that is known.
    with tempfile.TemporaryFile(dir=path.parent) as spool:
        width = 1
        with pa.ipc.new_stream(spool, empty.schema) as stream:
            for rows in tables:
                with phase("write"):
                    width = max(width, pc.max(pc.list_value_length(rows["vertices"])).as_py() or 0)
                    stream.write_table(rows.cast(empty.schema))
        spool.seek(0)
        with phase("write"):
            spooled = (pa.table(batch) for batch in pa.ipc.open_stream(spool))
            return write(path, kind, chain([empty], spooled), clique_columns(data, width))


def _listed(batch: Any) -> pa.Table:
    """A batch of a listing: an [n, k] array of ids, or `gpm.Cliques`."""
    if isinstance(batch, np.ndarray):
        offsets, vertices = np.arange(len(batch) + 1) * batch.shape[1], batch.ravel()
    else:
        offsets, vertices = batch.offsets, batch.vertices
    return pa.table({"vertices": pa.LargeListArray.from_arrays(offsets, pa.array(vertices))})


def write(path: Path, kind: str, tables: Iterable[pa.Table], header: list[str] | None = None) -> int:
    """Write tables of one schema, and count their rows. In text, `header` takes the place of the schema's names."""
    tables = iter(tables)
    first, rows = next(tables), 0
    with path.open("wb") as file:
        with _writer(file, kind, first.schema, first.schema.names if header is None else header) as append:
            for table in chain([first], tables):
                rows += len(table)
                with phase("write"):
                    append(table)
        with phase("write"):
            file.flush()
            os.fsync(file.fileno())
    return rows


@contextmanager
def _writer(file: IO[bytes], kind: str, schema: pa.Schema, header: list[str]) -> Iterator[Callable[[pa.Table], None]]:
    if kind == ".parquet":
        with pq.ParquetWriter(file, schema) as parquet:
            yield lambda table: parquet.write_table(table.cast(schema))
        return
    separator = SEPARATORS[kind]
    if header:
        file.write((separator.join(_fields(pa.array(header), separator).to_pylist()) + "\n").encode())
    yield lambda table: file.writelines(_text(batch, separator, len(header)) for batch in table.to_batches(TEXT_ROWS))


def _text(batch: pa.RecordBatch, separator: str, width: int) -> bytes:
    """The lines of a batch. A listing's row that has fewer than `width` vertices is filled up with empty fields."""
    line = pc.binary_join_element_wise(*(_fields(column, separator) for column in batch.columns), separator)
    if width and batch.schema.names == ["vertices"] and pa.types.is_large_list(batch[0].type):
        missing = pc.max_element_wise(pc.subtract(width, pc.list_value_length(batch[0])), 0)
        line = pc.binary_join_element_wise(line, pc.binary_repeat(separator, missing), "")
    lines = pc.binary_join_element_wise(line, "", "\n")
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
    if separator == ",":  # A spreadsheet would run such text as a formula.
        number = pc.match_substring_regex(column, r"^[+-]?[0-9.,]+([eE][+-]?[0-9]+)?$")
        column = pc.if_else(number, column, pc.replace_substring_regex(column, r"^([=+@\t\r]|-.)", r"'\1"))
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(column, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(column, f'["\r\n{separator}]|^$'), quoted, column)
