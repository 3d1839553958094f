"""Two tables of ratios between separate measurements: ours against the recorded rivals, and one run against another."""

from collections.abc import Sequence

from gpm.errors import InputError
from gpm.experiments import rivals
from gpm.experiments.files import digest
from gpm.experiments.records import Record, Status
from gpm.experiments.report.formats import NOTHING, Best, Table
from gpm.experiments.report.metrics import METRICS, TIMES, Metric
from gpm.experiments.report.tables import cell, mean, number, times
from gpm.experiments.text import label

SEARCH = METRICS["search"]
ARGUMENTS = ("task.k", "task.pattern", "task.size", "task.batch")
# A difference counts if the two runs' samples do not overlap. With five samples each, that happens by chance once in
# 126 times. It must also be larger than the drift between processes, which the samples of one process do not show.
MIN_SAMPLES = 5
MIN_CHANGE = 1.05


def suite_tables(records: Sequence[Record], title: str) -> list[Table]:
    """Each case beside its fastest rival, and for each job the geometric mean, the worst ratio and the cases lost."""
    found = [(rivals.find(record.settings), record) for record in records if rivals.comparable(record.device)]
    cases, jobs = [], []
    for job in rivals.recorded()["jobs"]:
        wanted = [case for case in rivals.cases() if case.job == job]
        if not (ran := [(case, record) for case in wanted for match, record in found if match is case]):
            continue
        cases += [_case_row(case, record) for case, record in ran]
        ratios = [ratio for case, record in ran if (ratio := _ratio(case, record))]
        lost = sum(_loses(case, record) for case, record in ran)
        average = mean(ratios, sum(bool(case.rivals) for case in wanted))
        jobs.append([job, average, times(min(ratios, default=None)), number(lost) if ratios or lost else NOTHING])
    if not cases:
        return []
    header = ["job", "graph", "argument", "fastest rival", "rival (ms)", *(f"{kind} (ms)" for kind in TIMES)]
    notes = [
        "A ratio is the rival's search time over ours. Ours are the median ± half the range of warm, synchronised "
        "calls, after checking the answer. Search starts with only the vertex order and the CSR on the device, repeat "
        "with whatever the last call kept, and total from a raw edge array there. A case loses if it is slower than "
        f"its rival, or, where the rival takes under {rivals.ROUGH_MS:g} ms, more than {rivals.ROUGH_MS:g} ms slower.",
        rivals.recorded()["method"],
    ]
    return [
        Table("cases", f"{title}: cases", [*header, "ratio", "verdict"], cases, 4, notes),
        Table("ratios", f"{title}: ratios by job", ["job", "geometric mean", "worst", "cases lost"], jobs),
    ]


def _case_row(case: rivals.Case, record: Record) -> list[str]:
    rival = min(case.rivals, key=case.rivals.__getitem__, default="none finished")
    argument = next((str(case.settings[key]) for key in ARGUMENTS if key in case.settings), "")
    theirs = number(float(case.rivals[rival])) if case.rivals else NOTHING
    ours = [cell(record, METRICS[kind]) for kind in TIMES]
    verdict = Best("loses") if _loses(case, record) else ""
    return [case.job, case.settings["data"], argument, rival, theirs, *ours, times(_ratio(case, record)), verdict]


def _ratio(case: rivals.Case, record: Record) -> float | None:
    ours = SEARCH.value(record) if record.timed else None
    return min(case.rivals.values()) / ours if ours and case.rivals else None


def _loses(case: rivals.Case, record: Record) -> bool:
    """Running out of time or memory loses to any rival that finished."""
    if record.status in (Status.TIMEOUT, Status.MEMORY):
        return bool(case.rivals)
    return record.timed and bool(record.search) and case.loses(SEARCH.value(record))


def comparison(before: Sequence[Record], after: Sequence[Record]) -> Table:
    """The times of the jobs that two runs share, and whether each difference exceeds the noise.

    These are search times, or repeats if either run is of format 1 and so has no search times.
    """
    pairs = [(old, new) for new in after for old in before if digest(old.settings) == digest(new.settings)]
    if not pairs:
        raise InputError("the two runs have no job in common")
    shared = {
        name for name, value in pairs[0][0].settings.items() if all(o.settings.get(name) == value for o, _ in pairs)
    }
    kind = "repeat" if any(record.repeat and not record.search for pair in pairs for record in pair) else "search"
    time = METRICS[kind]
    rows, ratios = [], []
    for old, new in pairs:
        name = label({key: value for key, value in new.settings.items() if key not in shared or key == "data"})
        alike = all(record.timed and time.value(record) for record in (old, new)) and _same_data(old, new)
        ratio = time.value(old) / time.value(new) if alike else None
        ratios += [ratio] if ratio else []
        rows.append([name, cell(old, time), cell(new, time), times(ratio), _verdict(old, new, time, ratio)])
    rows.append(["geometric mean", "", "", mean(ratios, len(pairs)), ""])
    notes = [f"A difference counts if it is over {MIN_CHANGE - 1:.0%} and the runs' samples do not overlap."]
    notes += sorted(
        {f"Ratios mix devices: {o.device} before, {n.device} after." for o, n in pairs if o.device != n.device}
    )
    if alone := len(before) + len(after) - len({id(record) for pair in pairs for record in pair}):
        notes.append(f"{alone} jobs are in only one of the runs.")
    header = ["job", "before (ms)", "after (ms)", "speed-up", "verdict"]
    return Table("comparison", f"{kind.capitalize()} time before and after", header, rows, notes=notes)


def _same_data(old: Record, new: Record) -> bool:
    """Format 1 has no hash of the other inputs, so those count only if both records have one."""
    return old.checksum == new.checksum and len({old.inputs, new.inputs} - {""}) < 2


def _verdict(old: Record, new: Record, time: Metric, ratio: float | None) -> str:
    if old.timed and new.timed and not _same_data(old, new):
        return Best("other data")
    if ratio is None:
        return NOTHING
    if new.comparable and not old.agrees_with(new):
        return Best("other answer")
    before, after = time.samples(old), time.samples(new)
    if min(len(before), len(after)) < MIN_SAMPLES:
        return "too few samples"
    if ratio > MIN_CHANGE and max(after) < min(before):
        return Best("faster")
    if 1 / ratio > MIN_CHANGE and min(after) > max(before):
        return Best("slower")
    return "within noise"
