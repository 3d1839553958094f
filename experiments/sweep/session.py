"""One invocation of the command: it launches the jobs, then compares, prints, logs and reports what comes back."""

from collections.abc import Sequence

from gpm.experiments import records
from gpm.experiments.job import Invocation, Job, Sweep
from gpm.experiments.measure import teams
from gpm.experiments.records import Record, Status
from gpm.experiments.report import Layout, Report
from gpm.experiments.sweep import checks, conflicts, console, launchers, runner, tracking
from gpm.experiments.sweep.runner import Outcome
from gpm.experiments.sweep.worker import Worker
from gpm.experiments.text import label, short


def run(invocation: Invocation, worker: Worker) -> bool:
    """Run the jobs, and return whether all of them succeeded."""
    jobs, sweep = invocation.jobs, invocation.sweep
    if sweep.fetch:
        return bool(teams.RANK) or _fetch(jobs, worker)
    conflicts.check(jobs, sweep, worker)
    if teams.RANK:  # Rank 0 prints, records and logs, and its exit status is the command's.
        for job in jobs:
            runner.run(job, sweep, worker)
        return True
    tracking.prepare(sweep)
    if sweep.multirun:
        Layout.of(sweep.layout).save(sweep.folder)
    if invocation.launcher:
        console.notify(console.launch_line(len(jobs), sweep.folder))
    else:
        console.notify(console.device_line(worker.call("gpm.experiments.measure.provenance:device")))
    done: dict[str, Record] = {}
    with launchers.start(invocation, worker) as outcomes:
        for outcome in outcomes:
            for changed in checks.against_each_other(outcome.job, outcome.record, done.values()):
                records.save(sweep.folder, changed)
            done[outcome.job.key] = outcome.record
            _show(outcome, sweep, len(done))
            if outcome.record.status not in (Status.UNCHECKED, Status.SKIPPED):
                tracking.log_job(sweep, outcome.record, label(outcome.job.brief))
    for job in jobs:  # An unchecked job is logged last, since a later one may confirm it.
        if done[job.key].succeeded:
            tracking.log_job(sweep, done[job.key], label(job.brief))
    if sweep.multirun:
        _report([done[job.key] for job in jobs], sweep)
    ran = [record for record in done.values() if record.status != Status.SKIPPED]
    return bool(ran) and not any(record.failed for record in ran)


def _fetch(jobs: Sequence[Job], worker: Worker) -> bool:
    """Find or download each job's data, and return whether all of it is there."""
    found = True
    for job in {job.data: job for job in jobs}.values():
        record = runner.identify(job, worker)
        console.show(f"{job.data}: {record.message or 'ready'}")
        found &= not record.failed
    return found


def _show(outcome: Outcome, sweep: Sweep, number: int) -> None:
    job, record, preview, skipped = outcome
    if not sweep.multirun:
        console.show(console.job_block(job, record, preview, records.place(sweep.folder, record.job)))
        return
    console.show(console.job_line(number, job, record, skipped))
    if record.status == Status.FAULT and preview:
        console.notify(preview.rstrip())


def _report(done: list[Record], sweep: Sweep) -> None:
    report = Report(done, Layout.of(sweep.layout), sweep.folder.name)
    report.check(sweep.typed_layout)
    folder = sweep.folder / "report"
    figures = report.write(folder)
    console.show(f"\n{report.text()}\n{console.tally(done)}. The report is in {short(folder)}")
    tracking.log_report(sweep, report, folder, figures)
