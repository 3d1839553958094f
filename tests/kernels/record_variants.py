"""Record the kernel variants that the built-in tasks launch by default, in kernels/front/variants.json.

    python tests/kernels/record_variants.py            after a change to a kernel's arguments or to a default plan
    python tests/kernels/record_variants.py --check    fails if a few quick runs launch a variant that the file lacks

It needs no GPU. Each task of conf/task/ runs on a tiny graph, in the interpreter but with the GPU's tiles. The choices
that a larger graph would lead to are forced, by moving the thresholds behind them.
"""

import hashlib
import inspect
import json
import re
import sys
import time
import warnings
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import combinations, product
from pathlib import Path
from pkgutil import resolve_name
from unittest.mock import patch

import numpy as np
import torch
import yaml

with patch("torch.cuda.is_available", return_value=False):
    from gpm.kernels import lanes

# These choose what runs the kernels. Every module that is imported after them takes the GPU's sizes.
for module in "gpm.kernels.front.shared", "gpm.runtime.device":
    import_module(module)
lanes.INTERPRETED = False
jobs_begun = []
lanes.expect = jobs_begun.append

import gpm  # noqa: E402
from gpm.experiments.job import Call  # noqa: E402
from gpm.kernels.front import variants  # noqa: E402
from gpm.patterns.costs import LARGE_GRAPH  # noqa: E402

# None of these is compiled in, and the GPU's values would take the interpreter long.
QUICK = {
    "mining.engine.dfs.INTERPRETED": True,
    "mining.engine.listing.Request.at_once": 256,
    "mining.cliques.maximum.AT_ONCE": 256,
    "mining.cliques.splitting.MOST_LISTED": 256,
    "mining.cliques.splitting.SLOTS": 256,
    "mining.sampling.population.FIRST_ROOM": 64,
    "kernels.graph.peel.LAUNCHES": 1,
    "kernels.mining.local_graphs.WAYS": 1,
    "kernels.ppr.push.INTERPRETED": True,
}

# The arguments to run a task with, besides its defaults and those that papers have published. An unrecorded argument
# is expected to need what the last one does.
ARGUMENTS = {
    "triangles": [{"per": "vertex"}, {"per": "edge"}],
    "cliques": [{"k": k, "per": per} for k in (4, 5, 8) for per in ("vertex", "edge")],
    "list-cliques": [{"k": 3}],
    "ppr": [{"source": 0}],
    "ppr-window": [{"source": 0}],
    "estimate": [{"induced": True}, {"walk": 4, "labels": 2}],
    "orbits": [{"size": 5}],
    "motifs": [{"size": 3}, {"size": 5}],
    "subgraphs": [{"per": "vertex"}, {"per": "edge"}, {"pattern": "prism"}],
}
# What a task cannot do without, or would take long without.
REQUIRED = {
    "estimate": {"samples": 32},
    "queries": {"queries": 1, "labels": 2},
    "k-core": {"k": 2},
    "ppr": {"eps": 0.1, "alpha": 0.9},
    "ppr-window": {"window": 8, "eps": 0.1, "alpha": 0.9, "batches": 1},
}
# These tasks measure gpm itself, or differ from another only in how they read their data.
NOT_RECORDED = {"labels-streamed", "ppr-replay", "q-error", "speed-up"}

# A setting replaces a name in gpm, or gives the graph other "pairs", or makes it "directed".
INDEXED = {f"mining.engine.adjacency.{cost}": 0 for cost in ("HUB_MATRIX_COST", "HASH_COST", "ITEM_COST")}
ONLY_HUBS = INDEXED | {"mining.engine.adjacency.HASH_BYTES": 2**60, "mining.engine.adjacency._hub_count": lambda *_: 2}
LONG_LISTS = {"mining.engine.frontier.LONG_LIST": 0}
HIGH_DEGREES = {
    "mining.triangles.SHORT_LISTS": 0,
    "mining.cliques.planning.WIDE": 0,
    "mining.subgraphs.centres.MAX_NEIGHBOURS": 4,
    "mining.subgraphs.data_graph.scale_of": lambda *_, **__: LARGE_GRAPH,
    "mining.subgraphs.candidates.HARD_SIZE": 0,
    "mining.subgraphs.candidates.HARD_CANDIDATES": 0,
    "analytics.labels.plan.SKIP_FROM": 0,
    "analytics.labels.plan._hub_degree": lambda *_: 4,
    "analytics.ppr.solver.HOT_LISTS": 0,
}
DENSE = HIGH_DEGREES | {"kernels.mining.dense_columns.WORTHWHILE": -(2**40), "analytics.labels.plan.SKETCH_FROM": 0}
INT64_OFFSETS = {"kernels.graph.csr.MAX_INT32_ITEMS": 5}
SHARDED = {"runtime.shards.Shard.whole": False}  # As under the command's checkpoint.
PAGED = {"mining.engine.placement._pinned_index_fits": lambda *_: False}


def by_head(warps):
    return {"mining.engine.frontier.GROUPING_COST": 0, "kernels.mining.shared_tables.warps_for": lambda _: warps}


def width(words):
    return {"mining.engine.local_graphs.Builder._least_words": words}


def combined(*choices):
    return [{name: value for each in chosen for name, value in each.items()} for chosen in product(*choices)]


# Most graphs lead to these, so their variants are compiled at a job's first miss.
USUAL = [
    {},
    by_head(1) | width(8),
    INDEXED | width(4),
    SHARDED | width(2),
    by_head(1) | HIGH_DEGREES | LONG_LISTS,
    INDEXED | HIGH_DEGREES,
    width(16),
]
BY_HEAD, LISTS = [by_head(warps) for warps in (1, 2, 4, 8)], combined([{}, HIGH_DEGREES], [{}, LONG_LISTS])
RARE = [
    *(width(words) for words in (32, 64, 128, 256, 512, 1024)),
    *combined(LISTS, [{}, INDEXED, ONLY_HUBS, *BY_HEAD]),
    *combined([DENSE], [{}, LONG_LISTS], [{}, INDEXED, ONLY_HUBS, *BY_HEAD]),
    *combined([INT64_OFFSETS], LISTS, [{}, ONLY_HUBS, *BY_HEAD]),
    *combined([PAGED], LISTS, [{"mining.engine.prepared.repays_tables": lambda *_: False}, *BY_HEAD]),
    *combined([{"directed": True}, SHARDED], [{}, HIGH_DEGREES], [{}, INDEXED]),
]
# No tiny graph has a node that is dense enough to be split. So all are split, by a rule that is not recorded.
SPLIT_ALL = "0+0"
SETTING_ASIDE = {"mining.cliques.splitting._is_abandoned": lambda *_: True}
SPLITTING = SETTING_ASIDE | {"mining.cliques.splitting.Dense.rule": SPLIT_ALL}
TABLE_TYPES, MOST_COLUMNS = (torch.int32, torch.int64, torch.float32, torch.float64), 16
MANY_ROWS = {"analytics.skyline.scans.FEW_ROWS": 0, "analytics.skyline.scans.FILTERS": (1,)}


def small_graph(clique=5):
    """The pairs of a clique, a longer cycle and a leaf."""
    return [*combinations(range(clique), 2), (0, 20), (20, 21), (21, 22), (22, 1), (22, 23)]


def nearly_complete(clique):
    """The pairs of a clique of four more vertices, less a 7-cycle."""
    return [(u, v) for u, v in combinations(range(clique + 4), 2) if v > 6 or v - u not in (1, 6)]


def encode(value):
    """The inverse of `variants.decode`."""
    if isinstance(value, torch.Tensor):
        return ["tensor", str(value.dtype).removeprefix("torch."), value.data_ptr() % 16 and 4]
    if isinstance(value, lanes.tl.constexpr):
        return ["constexpr", encode(value.value)]
    if isinstance(value, tuple):
        kind = ["named", encode(type(value))] if hasattr(value, "_fields") else ["tuple"]
        return [*kind, *map(encode, value)]
    if callable(value):
        source = getattr(value, "fn", value)
        module, name = source.__module__.removeprefix(variants.PACKAGE), source.__name__
        if getattr(import_module(variants.PACKAGE + module), name, None) is value:
            return ["global", f"{module}:{name}"]
        return ["class", module, name, value._fields]
    return value


def variant_of(kernel, arguments, options):
    """A launch as JSON texts, without the numbers that are not compiled in."""
    bound = inspect.signature(kernel.fn).bind(*arguments)
    unspecialised, unaligned = (kernel.kwargs.get(f"do_not_specialize{on}", ()) for on in ("", "_on_alignment"))
    terms = [encode(kernel), {name: value for name, value in sorted(options.items()) if name not in ("grid", "warmup")}]
    for place, (name, value) in enumerate(bound.arguments.items()):
        plain = name in unspecialised or place in unspecialised
        if type(value) in (int, float) and not name.isupper():
            assert plain or type(value) is float, f"{kernel.fn.__name__} is compiled for the value of {name}"
            value = type(value)(0 if -(2**31) <= value < 2**31 else 2**31)
        elif isinstance(value, torch.Tensor) and (plain or name in unaligned):
            value = value.new_empty(0)
        terms.append(encode(value))
    return tuple(json.dumps(term, separators=(",", ":")) for term in terms)


def flattened(arguments):
    for each in arguments:
        yield from flattened(each) if isinstance(each, tuple) else [each]


def launch_once(variant, kernel, arguments, options, results={}, launch=lanes.front._Function.run):  # noqa: B006
    """Launch a kernel, or write what it wrote before from the same memory. Most launches recur in many runs."""
    key, memories = hashlib.sha1(repr((variant, options["grid"])).encode()), []
    for each in flattened(arguments):
        if isinstance(each, torch.Tensor):
            memories.append(torch.empty(0, dtype=torch.uint8).set_(each.untyped_storage()).numpy())
            key.update(memories[-1])
        key.update(repr(each.storage_offset() if isinstance(each, torch.Tensor) else each).encode())
    if key.digest() not in results:
        launch(kernel, *arguments, **options)
        results[key.digest()] = [zlib.compress(memory, 1) for memory in memories]
    for memory, result in zip(memories, results[key.digest()], strict=True):
        memory[:] = np.frombuffer(zlib.decompress(result), np.uint8)


def launches(run, settings):
    """The variants that run(graph) launches under some settings, in order."""
    seen, settings = {}, QUICK | settings

    def note(kernel, *arguments, **options):
        seen[variant := variant_of(kernel, arguments, options)] = None
        launch_once(variant, kernel, arguments, options)

    with ExitStack() as stack:
        graph = gpm.load(settings.pop("pairs", small_graph()), directed=settings.pop("directed", False))
        stack.enter_context(patch.object(lanes.front._Function, "run", note))
        for name, value in settings.items():
            stack.enter_context(patch(f"gpm.{name}", value))
        with suppress(*[gpm.GpmError] * (graph.directed or bool(PAGED.keys() & settings))):  # Some tasks refuse these.
            run(graph)
    return [variant for variant in seen if f'{SPLIT_ALL}"' not in "".join(variant)]


def call(task, data):
    """Run a task as the command does."""
    arguments = task.arguments | REQUIRED.get(task.name, {})
    if task.name == "estimate" and "walk" not in arguments:
        arguments["pattern"] = "diamond"
    if task.name == "motifs-by-graph":  # A label names each vertex's graph.
        data = gpm.with_random_labels(data, 1)
    if prepare := task.special.get("prepare"):
        data, arguments = resolve_name(prepare)(data, **arguments)
    result = resolve_name(task.target)(data, **arguments)
    if isinstance(result, Iterator):
        list(result)


def tasks(all_arguments=True):
    """The tasks on graphs, each with each of its sets of arguments."""
    for path in sorted(Path(gpm.__file__).parent.glob("conf/task/*.yaml")):
        if path.stem not in NOT_RECORDED and "load_table" not in path.read_text():
            config = yaml.safe_load(path.read_text())
            task = Call.of(path.stem, config.get("task", config))
            others = [*task.special.get("published", {}).values(), *ARGUMENTS.get(task.name, [])]
            for more in [{}, *others * all_arguments]:
                yield replace(task, arguments=task.arguments | more)


def skyline(dtype, columns, slack, _):
    rows = torch.randint(9, (8, columns), generator=torch.Generator().manual_seed(0))
    gpm.skyline(rows.to(dtype), columns - slack)


def load_sorted(dtype, _):
    with patch("gpm.graph.cleaning.SAMPLE", 1):
        gpm.load(torch.tensor([(0, 1), (0, 2), (1, 2)], dtype=dtype))


class Recording:
    """The variants that have been launched, and the usual ones of each job."""

    def __init__(self):
        self.variants, self.usual, self.jobs = set(), set(), {}

    def add(self, run, usual, rare=(), title=None):
        """Record a function. If it usually launches only what earlier ones did, it is taken to do so always."""
        jobs_begun.clear()
        # A job compiles from its first launch onwards, so the other processes begin at its last.
        found = dict.fromkeys(each for settings in usual for each in reversed(launches(run, settings)))
        for name in filter(None, [title, *(job for job in jobs_begun if job != "loading")]):
            self.jobs[name] = self.jobs.get(name, {}) | found
        if not (found and found.keys() <= self.usual):
            self.variants.update(each for settings in rare for each in launches(run, settings))
        self.variants.update(found)
        self.usual.update(found)

    def write(self):
        def compact(value):
            return json.dumps(value, separators=(",", ":"))

        numbers = {variant: number for number, variant in enumerate(sorted(self.variants))}
        places = {term: place for place, term in enumerate(sorted({term for each in numbers for term in each}))}
        rows = [compact([places[term] for term in each]) for each in numbers]
        jobs = [f"{compact(name)}:{compact([numbers[each] for each in found])}" for name, found in self.jobs.items()]
        terms, rows, jobs = (",\n".join(lines) for lines in (places, rows, jobs))
        variants.FILE.write_text(f'{{"terms":[\n{terms}\n],"variants":[\n{rows}\n],"jobs":{{\n{jobs}\n}}}}\n')


def record():
    recording, done = Recording(), set()
    for task in tasks():
        if task.title not in done:
            done.add(task.title)
            run, clique = partial(call, task), max(task.arguments.get("k", 0) + 1, 5)
            usual, rare = (combined([{"pairs": small_graph(clique)}], settings) for settings in (USUAL, RARE))
            if re.search(r"steps\.(pivot|maximal):", str(launches(run, usual[0]))):
                widths = [width(1 << power) | {"pairs": nearly_complete(clique)} for power in range(11)]
                rare += combined([SETTING_ASIDE, SPLITTING], widths)
            recording.add(run, usual, rare, task.title)
            print(f"{time.process_time():4.0f} s, {len(recording.variants):5} variants after {task.title}", flush=True)
    for dtype, columns in product(TABLE_TYPES, range(2, MOST_COLUMNS + 1)):
        recording.add(partial(skyline, dtype, columns, 0), [MANY_ROWS, {}])
    for dtype, columns, slack in product(TABLE_TYPES, range(4, MOST_COLUMNS + 1, 4), (1, 2, 4, 8)):
        if slack < columns:
            recording.add(partial(skyline, dtype, columns, slack), [], [MANY_ROWS])
    for dtype in torch.int32, torch.int64:
        recording.add(partial(load_sorted, dtype), [{}], title="loading")
    recording.write()
    print(f"recorded {len(recording.variants)} variants")


def check():
    """Run each task on another graph, as it is and as if it were large."""
    terms, rows, _ = variants.recorded()
    known = {tuple(json.dumps(terms[place], separators=(",", ":")) for place in row) for row in rows}
    pairs = {"pairs": np.random.default_rng(0).integers(9, size=(30, 2))}
    runs = [(task.title, partial(call, task)) for task in tasks(all_arguments=False)]
    runs = [
        *product(runs, [pairs, pairs | by_head(2) | DENSE | LONG_LISTS]),
        (("skyline", partial(skyline, torch.float32, 7, 1)), MANY_ROWS),
    ]
    missing = {title for (title, run), settings in runs if not known.issuperset(launches(run, settings))}
    if missing:
        sys.exit(f"{', '.join(sorted(missing))} launch variants that are not recorded; run {Path(__file__).name}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.use_deterministic_algorithms(True, warn_only=True)  # It fills new memory, so that equal launches look equal.
    check() if "--check" in sys.argv else record()
