"""Two tables of ratios between separate measurements: ours against the recorded rivals, and one run against another."""

from collections.abc import Sequence

from gpm.errors import InputError
from gpm.experiments import rivals
from gpm.experiments.console import figure, label
from gpm.experiments.records import Record, digest
from gpm.experiments.report.formats import Best, Table
from gpm.experiments.report.layout import METRICS
from gpm.experiments.report.tables import NOTHING, cell, mean, times

SEARCH, TOTAL = METRICS["search"], METRICS["total"]
ARGUMENTS = ("task.k", "task.pattern", "task.size", "task.batch")
# A difference is real if the two runs' samples do not overlap, which five samples each do by chance once in 126
# times, and if it is larger than the drift between processes, which samples from one process do not show.
MIN_SAMPLES = 5
MIN_CHANGE = 1.05


def suite_tables(records: Sequence[Record], title: str) -> list[Table]:
    """Each case beside its fastest rival, and the geometric mean and worst ratio of each job."""
    found = [(rivals.find(record.settings), record) for record in records if rivals.comparable(record.device)]
    cases, jobs = [], []
    for job in rivals.recorded()["jobs"]:
        ratios, wanted = [], [case for case in rivals.cases() if case.job == job]
        ran = [(case, record) for case in wanted for match, record in found if match == case]
        for case, record in ran:
            rival, milliseconds = min(case.rivals.items(), key=lambda item: item[1], default=("none finished", 0.0))
            ratio = milliseconds / SEARCH.value(record) if record.timed and milliseconds else None
            ratios += [ratio] if ratio else []
            names = [
                job,
                case.settings["data"],
                next((str(case.settings[key]) for key in ARGUMENTS if key in case.settings), ""),
                rival,
            ]
            cases.append(
                [
                    *names,
                    figure(milliseconds) if milliseconds else NOTHING,
                    cell(record, SEARCH),
                    cell(record, TOTAL),
                    times(ratio),
                ]
            )
        if ran:
            jobs.append(
                [job, mean(ratios, sum(bool(case.rivals) for case in wanted)), times(min(ratios, default=None))]
            )
    if not cases:
        return []
    header = ["job", "graph", "argument", "fastest rival", "rival (ms)", "search (ms)", "total (ms)", "ratio"]
    notes = [
        "A ratio is the rival's search time over ours. Ours are the median ± half the range of warm, synchronised "
        "calls, after checking the answer: search with the graph's order and indexes on the device, and total from "
        "a raw edge array there.",
        rivals.recorded()["method"],
    ]
    return [
        Table("cases", f"{title}: cases", header, cases, 4, notes),
        Table("ratios", f"{title}: ratios by job", ["job", "geometric mean", "worst"], jobs),
    ]


def comparison(before: Sequence[Record], after: Sequence[Record]) -> Table:
    """The search times of the jobs that two runs share, and whether each difference exceeds the noise."""
    pairs = [(old, new) for new in after for old in before if digest(old.settings) == digest(new.settings)]
    if not pairs:
        raise InputError("the two runs have no job in common")
    shared = {
        name for name, value in pairs[0][0].settings.items() if all(o.settings.get(name) == value for o, _ in pairs)
    }
    rows, ratios = [], []
    for old, new in pairs:
        name = label({key: value for key, value in new.settings.items() if key not in shared or key == "data"})
        alike = old.timed and new.timed and old.checksum == new.checksum
        ratio = SEARCH.value(old) / SEARCH.value(new) if alike else None
        ratios += [ratio] if ratio else []
        rows.append([name, cell(old, SEARCH), cell(new, SEARCH), times(ratio), _verdict(old, new, ratio)])
    rows.append(["geometric mean", "", "", mean(ratios, len(pairs)), ""])
    notes = [f"A difference counts if it is over {MIN_CHANGE - 1:.0%} and the runs' samples do not overlap."]
    notes += sorted(
        {f"Ratios mix devices: {o.device} before, {n.device} after." for o, n in pairs if o.device != n.device}
    )
    if alone := len(before) + len(after) - len({id(record) for pair in pairs for record in pair}):
        notes.append(f"{alone} jobs are in only one of the runs.")
    header = ["job", "before (ms)", "after (ms)", "speed-up", "verdict"]
    return Table("comparison", "Search time before and after", header, rows, notes=notes)


def _verdict(old: Record, new: Record, ratio: float | None) -> str:
    if old.timed and new.timed and old.checksum != new.checksum:
        return Best("other data")
    if ratio is None:
        return NOTHING
    if new.comparable and old.answer != new.answer:
        return Best("other answer")
    if min(len(old.search), len(new.search)) < MIN_SAMPLES:
        return "too few samples"
    if ratio > MIN_CHANGE and max(new.search) < min(old.search):
        return Best("faster")
    if 1 / ratio > MIN_CHANGE and min(new.search) > max(old.search):
        return Best("slower")
    return "within noise"
