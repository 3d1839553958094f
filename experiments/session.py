"""One invocation of the command: launches its jobs, then compares, prints, logs and reports what comes back."""

import sys
from collections.abc import Iterable, Sequence

from gpm.experiments import console, launchers, records, runner, teams, tracking
from gpm.experiments.config import Invocation
from gpm.experiments.job import Job, Sweep
from gpm.experiments.records import Record, Status
from gpm.experiments.runner import Outcome
from gpm.experiments.worker import Worker


def run(invocation: Invocation, worker: Worker) -> bool:
    """Returns whether every job succeeded."""
    jobs, sweep = invocation.jobs, invocation.sweep
    if teams.RANK:  # The first process prints, records and logs, and its exit status is the command's.
        for job in [] if sweep.fetch else jobs:
            runner.run(job, sweep, worker)
        return True
    if sweep.fetch:
        return _fetch(jobs, worker)
    if sweep.multirun:
        from gpm.experiments.report import Layout

        Layout.of(sweep.layout).save(sweep.folder)
    done: dict[str, Record] = {}
    if invocation.launcher:
        print(console.launch_line(len(jobs), sweep.folder), file=sys.stderr, flush=True)
    else:
        tracking.prepare(sweep)
        print(console.device_line(worker.call("gpm.experiments.provenance:device")), file=sys.stderr, flush=True)
    with launchers.start(invocation, worker) as outcomes:
        for outcome in outcomes:
            if _disagrees(outcome.record, done.values()):
                records.save(sweep.folder, outcome.record)
            done[outcome.job.key] = outcome.record
            _show(outcome, sweep, len(done))
            tracking.log_job(sweep, outcome.record, console.label(outcome.job.brief))
    if sweep.multirun:
        _report([done[job.key] for job in jobs], sweep)
    return not any(record.failed for record in done.values())


def _fetch(jobs: Sequence[Job], worker: Worker) -> bool:
    found = True
    for job in {job.data: job for job in jobs}.values():
        record = runner.identify(job, worker)
        print(f"{job.data}: {record.message or 'ready'}", flush=True)
        found &= not record.failed
    return found


def _disagrees(record: Record, before: Iterable[Record]) -> bool:
    """Hold an answer that is not known to be right against the sweep's first answer to the same question."""
    first = next((other for other in before if other.comparable and other.question == record.question), record)
    if record.status != Status.OK or not record.comparable or record.verified or first.answer == record.answer:
        return False
    differences = {key: first.settings.get(key) for key in first.settings | record.settings}
    differences = {key: value for key, value in differences.items() if value != record.settings.get(key)}
    record.status = Status.DISAGREES
    record.message = f"got {record.answer}, but {first.answer} with {console.label(differences) or 'gpm'}"
    return True


def _show(outcome: Outcome, sweep: Sweep, number: int) -> None:
    job, record, preview, skipped = outcome
    if not sweep.multirun:
        print(console.job_block(job, record, preview, records.place(sweep.folder, record.job)), flush=True)
        return
    print(console.job_line(number, job, record, skipped), flush=True)
    if record.status == Status.FAULT:
        print(preview, end="", file=sys.stderr, flush=True)


def _report(done: list[Record], sweep: Sweep) -> None:
    from gpm.experiments.report import Layout, Report

    report = Report(done, Layout.of(sweep.layout), sweep.folder.name)
    report.check(sweep.typed_layout)
    folder = sweep.folder / "report"
    figures = report.write(folder)
    tracking.log_report(sweep, done, report.tables, figures)
    print(f"\n{report.text()}\n{console.tally(done)}. The report is in {console.short(folder)}", flush=True)
