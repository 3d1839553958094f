"""The kernel variants that the default plans launch, as plain data that any process can compile.

Triton compiles a *variant* of a kernel for each combination of its constants and of its arguments' types. Which ones a
job needs shows only launch by launch, so they are recorded beforehand in `variants.json`, which
`tests/kernels/record_variants.py` writes. The file only says what to compile early. A variant that it lacks is compiled
at its first launch.
"""

import json
import re
from collections import namedtuple
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from gpm.kernels.lanes import tl

FILE = Path(__file__).with_suffix(".json")
PACKAGE = "gpm.kernels."


class Recorded(NamedTuple):
    """The contents of the file."""

    terms: list[Any]
    """The distinct kernels, launch options and arguments, in the form that `decode` reads."""
    variants: list[list[int]]
    """For each, the places among the terms of its kernel, its options and its arguments."""
    jobs: dict[str, list[int]]
    """The variants that each job is likely to launch, in the order in which to compile them."""


@cache
def recorded() -> Recorded:
    return Recorded(**json.loads(FILE.read_bytes()))


def likely(job: str) -> list[int]:
    """The variants of a job. One that was not recorded gets those of the last job with other numbers or arguments."""
    return recorded().jobs.get(job) or _by_kind().get(_kind(job), [])


@cache
def _by_kind() -> dict[str, list[int]]:
    return {_kind(job): numbers for job, numbers in recorded().jobs.items()}


def _kind(job: str) -> str:
    return re.sub(r"\d+|\(.*", "", job)


def compile_variant(number: int) -> Any:
    """Compile a recorded variant for the current device, or read it from Triton's cache. Nothing is launched."""
    kernel, options, *arguments = (decode(recorded().terms[place]) for place in recorded().variants[number])
    return kernel.run(*arguments, grid=(1,), warmup=True, **options)


@dataclass
class Pointer:
    """What Triton reads of a tensor."""

    dtype: str
    address: int

    def data_ptr(self) -> int:
        return self.address


def decode(term: Any) -> Any:
    """The value that a term stands for. A list begins with a word for its kind, and anything else is itself."""
    match term:
        case ["tensor", dtype, misalignment]:
            return Pointer(dtype, misalignment)
        case ["global", name]:
            return resolve_name(PACKAGE + name)
        case ["class", module, name, fields]:
            return namedtuple(name, fields, module=PACKAGE + module)
        case ["constexpr", value]:
            return tl.constexpr(decode(value))
        case ["tuple", *items]:
            return tuple(map(decode, items))
        case ["named", kind, *items]:
            return decode(kind)._make(map(decode, items))
    return term
