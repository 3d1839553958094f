"""A table, and how it is written as text, Markdown, LaTeX and CSV. Whatever is in a cell stays text in each."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby, zip_longest
from math import ceil
from typing import Any, Self

from gpm.experiments.text import CONTROL

NOTHING = "–"
# An article's page holds 45 lines, and a caption with notes takes up to a third of them.
PAGE_ROWS = 30
# A table with more letters than this in a line spans both columns of a two-column page.
COLUMN_LETTERS = 64
LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {char: f"{{{char}}}" for char in "[]*"}
LATEX |= {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "×": r"$\times$",
    "±": r"$\pm$",
    "†": r"\dag{}",
    "–": "--",
}


class Cell(str):
    """A cell's text, with the number that it shows, if it shows one."""

    value: float | None = None

    @classmethod
    def of(cls, text: str, value: Any = None) -> Self:
        """With no `value`, the cell keeps the one that `text` has."""
        made = cls(text)
        made.value = value if isinstance(value, int | float) else getattr(text, "value", None)
        return made


class Best(Cell):
    """The best cell among its peers."""


@dataclass
class Table:
    name: str
    title: str
    header: list[str]
    rows: list[list[str]]
    labels: int = 1
    """How many leading columns hold names; the rest hold figures."""
    notes: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    """For each column, the heading that it shares with its neighbours, if the table has such headings."""

    @property
    def names(self) -> list[str]:
        """The header in one line, with each column's group after its name."""
        return [f"{name} ({group})" if group else name for name, group in zip_longest(self.header, self.groups)]

    def transposed(self, corner: str) -> "Table":
        header, *rows = (list(line) for line in zip(self.header, *self.rows, strict=True))
        return Table(self.name, self.title, [corner, *header[1:]], rows, 1, self.notes)

    def values(self) -> list[list[Any]]:
        """The rows for a program to read. A column that has numbers holds nothing else, and None for a gap."""
        columns = []
        for cells in zip(*self.rows, strict=True):
            numbers = [getattr(cell, "value", None) for cell in cells]
            numeric = any(number is not None for number in numbers)
            columns.append(numbers if numeric else [None if cell == NOTHING else str(cell) for cell in cells])
        return [list(row) for row in zip(*columns, strict=True)]

    def text(self) -> str:
        lines = self._cells(_one_line, "*{}")
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        padded = [
            [cell.ljust(widths[n]) if n < self.labels else cell.rjust(widths[n]) for n, cell in enumerate(line)]
            for line in lines
        ]
        return "\n".join([self.title, *("  ".join(line).rstrip() for line in padded), *self.notes, ""])

    def markdown(self) -> str:
        header, *rows = self._cells(escape_markdown, "**{}**")
        rule = ["---" if n < self.labels else "---:" for n in range(len(header))]
        body = "\n".join(f"| {' | '.join(line)} |" for line in [header, rule, *rows])
        return "\n\n".join([f"## {escape_markdown(self.title)}", body, *map(escape_markdown, self.notes)]) + "\n"

    def latex(self, label: str = "") -> str:
        """The table as LaTeX floats, each within a page and no wider than the line. It needs booktabs and graphicx."""
        _, *rows = (" & ".join(line) + r" \\" for line in self._cells(escape_latex, "\\textbf{{{}}}"))
        header = [*self._latex_groups(), " & ".join(map(escape_latex, self.header)) + r" \\"]
        letters = sum(2 + max(map(len, column)) for column in zip(self.header, *self.rows, strict=True))
        kind = "table*" if letters > COLUMN_LETTERS else "table"
        parts = max(ceil(len(rows) / PAGE_ROWS), 1)
        lines = []
        for part in range(parts):
            caption = f"{self.title}, continued." if part else " ".join([self.title + ".", *self.notes])
            shown = rows[len(rows) * part // parts : len(rows) * (part + 1) // parts]
            lines += [
                f"\\begin{{{kind}}}[htbp]",
                r"\centering",
                f"\\caption{{{escape_latex(caption)}}}" + latex_label("tab", "" if part else label),
                r"\smallskip",
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                f"\\begin{{tabular}}{{{'l' * self.labels}{'r' * (len(self.header) - self.labels)}}}",
                *(r"\toprule", *header, r"\midrule", *shown, r"\bottomrule"),
                r"\end{tabular}}",
                f"\\end{{{kind}}}",
            ]
        return "\n".join(lines) + "\n"

    def csv(self) -> str:
        return to_csv([self.names, *self.rows])

    def _cells(self, escape: Callable[[str], str], best: str) -> list[list[str]]:
        return [
            [best.format(escape(cell)) if isinstance(cell, Best) else escape(cell) for cell in line]
            for line in [self.names, *self.rows]
        ]

    def _latex_groups(self) -> list[str]:
        headings, rules, first = [], [], 1
        for group, columns in groupby(self.groups):
            span = len(list(columns))
            headings.append(f"\\multicolumn{{{span}}}{{c}}{{{escape_latex(group)}}}")
            rules += [f"\\cmidrule(lr){{{first}-{first + span - 1}}}"] if group else []
            first += span
        return [" & ".join(headings) + r" \\", *rules] if headings else []


def latex_label(kind: str, name: str) -> str:
    """The command that names a float, with only such characters as a label can have. Without a name there is none."""
    return name and f"\\label{{{kind}:{re.sub('[^A-Za-z0-9]+', '-', name)}}}"


def to_csv(lines: Iterable[Sequence[Any]]) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(
        [f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell for cell in line]
        for line in lines
    )
    return out.getvalue()


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", _one_line(text))


def escape_latex(text: str) -> str:
    return _one_line(text).replace("--", "-\0-").translate(str.maketrans(LATEX)).replace("\0", "{}")


def _one_line(text: str) -> str:
    return re.sub(r"[\t\n]", " ", CONTROL.sub(" ", text))
