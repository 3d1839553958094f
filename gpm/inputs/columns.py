"""Which two columns of a table hold the ends of its edges."""

import re
from collections.abc import Sequence

from gpm.errors import InputError

Columns = Sequence[str | int]

# What people call the two ends, apart from the words in FILLERS: `FromNodeId` is "from", and `node_1` is "1".
ENDS = (
    ("source", "target"),
    ("source", "destination"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("src", "trg"),
    ("from", "to"),
    ("origin", "destination"),
    ("origin", "dest"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("follower", "followee"),
    ("u", "v"),
    ("i", "j"),
    ("1", "2"),
    ("a", "b"),
)
# These count only where no pair in ENDS is found, since a table of edges may also have a subject or a head.
TRIPLE_ENDS = (("head", "tail"), ("subject", "object"))
FILLERS = {"id", "node", "nodeid", "vertex", "name", "numeric", "user", "account", "address", "ip", "gene", "protein"}
NOT_ENDS = {"", "weight", "time", "timestamp"}
# What edges and labels often have beside them.
EXTRAS = NOT_ENDS | {"amount", "count", "date", "score", "type", "value", "year"}
EXTRAS |= {"comment", "comments", "note", "notes", "remark", "remarks"}
ID_HEADINGS = {"id", "node", "vertex"}
LABEL_HEADINGS = {"label", "class", "group", "category", "community", "cluster"}
ASK = 'name the two ends, as in columns=("from", "to"), or give their places, as in columns=(0, 1)'


def by_name(columns: Columns | None) -> bool:
    return any(isinstance(column, str) for column in columns or ())


def recognise(header: Sequence[str]) -> tuple[int, int] | None:
    """The places of the only pair of columns that is named like the ends of an edge."""
    keys = [_key(name) for name in header]
    for pairs in (ENDS, TRIPLE_ENDS) if len(header) > 2 else (ENDS,):
        if found := [(keys.index(u), keys.index(v)) for u, v in pairs if keys.count(u) == keys.count(v) == 1]:
            return found[0] if len(found) == 1 else None
    return None


def twins(header: Sequence[str]) -> list[tuple[int, int]]:
    """The pairs of columns whose names differ only in an A and a B, or a 1 and a 2: `Symbol A` and `Symbol B`."""
    names = [words_of(name) for name in header]
    partners = [[{"a": "b", "1": "2"}.get(word, word) for word in name] for name in names]
    paired = enumerate(zip(names, partners, strict=True))
    return [(at, names.index(other)) for at, (name, other) in paired if len(name) > 1 and name != other in names]


def find(header: Sequence[str], columns: Columns) -> tuple[int, ...] | None:
    """The places of the columns that the user chose, if each is there just once."""
    names = [name.strip().casefold() for name in header]
    places = []
    for column in columns:
        if isinstance(column, str) and names.count(column.strip().casefold()) == 1:
            places.append(names.index(column.strip().casefold()))
        elif isinstance(column, int) and 0 <= column < len(header):
            places.append(column)
    return tuple(places) if len(set(places)) == 2 else None


def choose(header: Sequence[str], columns: Columns | None) -> tuple[int, ...]:
    """The places of the two ends: the chosen columns, the recognised ones, or the only two that could be."""
    listed = ", ".join(map(repr, header))
    if columns is not None:
        if places := find(header, columns):
            return places
        raise InputError(f"the columns {tuple(columns)} are not two of {listed}")
    if places := recognise(header):
        return places
    candidates = tuple(place for place, name in enumerate(header) if name.strip().casefold() not in NOT_ENDS)
    if len(candidates) == 2:
        return candidates
    others = tuple(place for place, name in enumerate(header) if name.strip().casefold() not in EXTRAS)
    if (others == (0, 1) and words_of(header[0]) != ["id"]) or twins(header)[:1] == [(0, 1)]:
        return 0, 1
    ask = next((f"name the two ends, as in columns={header[u], header[v]}" for u, v in twins(header)), ASK)
    raise InputError(f"cannot tell which of the columns {listed} are the ends of an edge; {ask}")


def words_of(name: str) -> list[str]:
    """The words and numbers of a heading, in lower case: `FromNodeId` has three."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W_]", name)]


def without_digits(name: object) -> str:
    """What names that are numbered alike have in common, as `node1` and `node17` do."""
    return re.sub("[0-9]+", "0", str(name))


def _key(name: str) -> str:
    words = words_of(name)
    if words in (["a"], ["b"]) or name.strip().isdigit():
        return ""  # Alone, these are more often ids than headings.
    return " ".join(word for word in words if word not in FILLERS)
