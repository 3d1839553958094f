"""Choosing among the networks of a file that holds several."""

from collections.abc import Sequence

from gpm.errors import InputError

Network = str | int | None
SHOWN = 10  # names in a message


def pick(names: Sequence[str], network: Network) -> int:
    """The place of the network that the user named or numbered, or of the only one. A name may be empty."""
    if not names:
        raise InputError("there is no graph in the file")
    if network is None and len(names) == 1:
        return 0
    if isinstance(network, str) and names.count(network) == 1:
        return names.index(network)
    if type(network) is int and 0 <= network < len(names):
        return network
    listed = ", ".join(repr(name) for name in names[:SHOWN] if name) + ", …" * (len(names) > SHOWN)
    found = f"the file holds {len(names):,} graphs" if network is None else f"there is no graph {network!r}"
    by_name = f", or by its name: {listed}" if any(names) else ""
    raise InputError(f"{found}; choose one by its place from 0 to {len(names) - 1}, as in network=0{by_name}")
