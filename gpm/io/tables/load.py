"""One way in for every source of a table."""

import os
from pathlib import Path
from typing import Any

from gpm.errors import InputError
from gpm.io.readers.text import File, reading
from gpm.io.tables import generators
from gpm.runtime.device import pick_device


def load_table(source: Any, sheet: str | None = None, decimal: str | None = None, encoding: str = "utf-8") -> Any:
    """A DataFrame from a CSV, Parquet or Excel file, or a tensor from a generator's name. A table is returned as it is.

    A text file's cells stay text until they are compared; `decimal` is its decimal mark, "." or ",". `sheet` picks
    one of a workbook's, and `encoding` is that of a text file. The index holds each row's number in the file.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal= is '.' or ',', not {decimal!r}")
    named = isinstance(source, str | os.PathLike)
    if named and (path := Path(source).expanduser()).is_file():
        from gpm.io.tables import files  # It imports pandas, which takes a while.

        with reading(path):
            table = files.read(File(path, encoding), sheet)
    elif named and not generators.NAME.fullmatch(str(source)):
        raise InputError(f"{source}: no such file or table generator (such as anti-100000-8)")
    elif sheet is not None:
        raise InputError("sheet= applies to .xlsx files")
    else:
        table = generators.generate(str(source), pick_device()) if named else source
    if decimal is not None:
        if not hasattr(table, "iloc"):
            raise InputError("decimal= applies to the text in a file or a DataFrame")
        table = table.copy(deep=False)
        table.attrs["decimal"] = decimal
    return table
