"""The most vertices and edges that kernels can count in int32."""

from gpm.errors import InputError
from gpm.kernels.graph.csr import MAX_INT32_ITEMS

MAX_SIZE = MAX_INT32_ITEMS


def check_size(what: str, size: int) -> None:
    """Refuse a number of vertices or edges that the kernels cannot address."""
    if size > MAX_SIZE:
        raise InputError(f"{size:,} {what} are past the limit of {MAX_SIZE:,}")
