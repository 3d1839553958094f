"""Splitting text into cells with Arrow, which is many times faster than csv or pandas but takes only regular text."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv


def split(
    text: str, separator: str, width: int, kept: Sequence[int], blank_rows: bool = False
) -> list[pa.Array] | None:
    """The `kept` columns, with nulls for empty cells, if all rows have this width and quotes enclose whole values.

    An empty line is passed over, or with `blank_rows` is a row of nulls.
    """
    quoted, value = '"' in text, f'("([^"]|"")*"|[^"\n{separator}]*)'
    if quoted and not pc.match_substring_regex(pa.scalar(text), f"^({value}[\n{separator}])*$").as_py():
        return None
    data, names = text.encode(), list(map(str, kept))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=list(map(str, range(width))), use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=not blank_rows),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=names,
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return [table[name].combine_chunks() for name in names]
