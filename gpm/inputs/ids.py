"""When two values are the same id, whatever file or container they came from.

Spaces around text, the kind of space inside it and the Unicode form of its accents make no difference. Neither does
whether an integer is given as a number or as text: 7, 7.0 and "7" are one id, but "007" is another.
"""

import re
import sys
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from typing import Any, cast

import numpy as np
from torch import Tensor

from gpm.errors import InputError

NO_BREAK_SPACES = dict.fromkeys((0x00A0, 0x2007, 0x202F), " ")
PADDING = re.compile(r"^[\s\u200b\u2060\ufeff]+|[\s\u200b\u2060\ufeff]+$")  # The last three have no width.
INTEGER = re.compile(r"(0|-?[1-9][0-9]{0,99})(?:\.0+)?")
ASCII_TEXT = re.compile(rb" *[!-~][ -~]*")
EXACT_FLOAT = 2**53  # From here on, a float may be the rounding of another integer.
ABSENT = -1


def clean_text(text: str) -> str:
    """Text without the spaces around it, with plain spaces for no-break ones, and in the Unicode form NFC."""
    if text.isascii():
        return text.strip()
    return unicodedata.normalize("NFC", PADDING.sub("", text.translate(NO_BREAK_SPACES)))


def is_missing(value: Any) -> bool:
    """Whether a value is None, a NaN, a NaT, pandas' NA or a masked entry."""
    if value is None or value is np.ma.masked or value is getattr(sys.modules.get("pandas"), "NA", None):
        return True
    return isinstance(differs := value != value, bool | np.bool_) and bool(differs)


def plain(value: Any) -> Hashable:
    """One id as a plain Python value, with its text cleaned. A whole float or Decimal becomes an integer."""
    if isinstance(value, np.number | np.bool_) or (isinstance(value, Tensor) and not value.ndim):
        value = value.item()
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, Decimal) and value.is_finite() and value == value.to_integral_value():
        return int(value)
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < EXACT_FLOAT else value


def key(value: Any) -> Hashable:
    """A value that is equal for all spellings of one id."""
    value = plain(value)
    return int(match[1]) if isinstance(value, str) and (match := INTEGER.fullmatch(value)) else value


def normalise(names: Iterable[Any]) -> list[Hashable]:
    """The id that each name stands for. A missing or blank name is refused.

    Text becomes an integer only beside numbers: if the same integer is among them, or if all names are integers.

    >>> normalise([" ann", "ann", "7", 7.0, "8"]), normalise(["7", "8"]), normalise([7, "8"])
    (['ann', 'ann', 7, 7, '8'], ['7', '8'], [7, 8])
    """
    ids = [clean_text(name) if type(name) is str else name if type(name) is int else plain(name) for name in names]
    kinds = set(map(type, ids))
    if (kinds - {str, int} and any(map(is_missing, ids))) or (str in kinds and "" in ids):
        raise InputError("an id is missing: it is blank, masked, None, NaN or NA; drop those rows or fill them in")
    if kinds == {bytes} and all(map(ASCII_TEXT.fullmatch, cast(list[bytes], ids))):  # Binary ids keep every byte.
        return [each.strip() for each in cast(list[bytes], ids)]
    if not kinds >= {str, int}:
        return ids
    keys, numbers = list(map(key, ids)), {each for each in ids if type(each) is int}
    if set(map(type, keys)) == {int}:
        return keys
    return [number if number in numbers else each for each, number in zip(ids, keys, strict=True)]


def merge(places: np.ndarray, names: Sequence[Any]) -> tuple[np.ndarray, list[Hashable]]:
    """Normalise distinct `names`, and renumber `places` among them so that each id stands once."""
    ids = normalise(names)
    if len(set(ids)) == len(ids):
        return places, ids
    place_of = {each: place for place, each in enumerate(dict.fromkeys(ids))}
    return np.fromiter(map(place_of.__getitem__, ids), np.int32, len(ids))[places], list(place_of)


class Finder:
    """Finds ids, in any spelling, among those of a graph."""

    def __init__(self, ids: np.ndarray) -> None:
        """`ids` are ascending if they are int64."""
        self.ids = ids
        self.place_of = {} if ids.dtype == np.int64 else dict(zip(ids.tolist(), range(len(ids)), strict=True))
        self.place_of_key: dict[Hashable, int] | None = None

    def places(self, wanted: Sequence[Any] | np.ndarray) -> np.ndarray:
        """The place of each wanted id as int64, or ABSENT."""
        if self.ids.dtype != np.int64:
            return np.fromiter(map(self._place, wanted), np.int64, len(wanted))
        if not len(self.ids) or not len(wanted):
            return np.full(len(wanted), ABSENT)
        valid: Any = True
        if isinstance(wanted, np.ndarray) and wanted.dtype.kind in "uf":
            valid = (wanted == np.trunc(wanted)) & (
                np.abs(wanted) < (2**63 if wanted.dtype.kind == "u" else EXACT_FLOAT)
            )
            wanted = np.where(valid, wanted, 0).astype(np.int64)
        if not isinstance(wanted, np.ndarray) or wanted.dtype.kind != "i":
            keys = [each if type(each) is int else key(each) for each in wanted]
            valid = [type(each) is int and -(2**63) <= each < 2**63 for each in keys]
            wanted = np.array([each if fits else 0 for each, fits in zip(keys, valid, strict=True)], dtype=np.int64)
        places = np.searchsorted(self.ids, wanted).clip(max=len(self.ids) - 1)
        return np.where((self.ids[places] == wanted) & valid, places, ABSENT)

    def vertices(self, wanted: Sequence[Any] | np.ndarray, argument: str) -> np.ndarray:
        """As `places`, but every wanted id must be there."""
        places = self.places(wanted)
        for absent in np.flatnonzero(places == ABSENT)[:1]:
            raise InputError(f"{argument}= names {plain(wanted[absent])!r}, which is not a vertex")
        return places

    def _place(self, wanted: Any) -> int:
        try:
            if (place := self.place_of.get(wanted)) is not None:
                return place
            if self.place_of_key is None:
                self.place_of_key = {key(each): place for each, place in self.place_of.items()}
            return self.place_of_key.get(key(wanted), ABSENT)
        except TypeError as error:
            raise InputError(f"an id must be hashable: {error}") from error
