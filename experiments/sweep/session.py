"""One invocation of the command: it launches the jobs, then compares, prints, logs and reports what comes back."""

from collections.abc import Sequence
from functools import partial

from gpm.experiments import records
from gpm.experiments.job import Invocation, Job, Sweep
from gpm.experiments.measure import teams
from gpm.experiments.records import Record, Status
from gpm.experiments.report import Layout, Report
from gpm.experiments.sweep import checks, conflicts, console, launchers, runner, tracking, tuning
from gpm.experiments.sweep.runner import Outcome
from gpm.experiments.sweep.worker import Worker
from gpm.experiments.text import label, short


class Session:
    """The jobs of one list of arguments. They come all at once, or one by one from a search for the best."""

    sweep: Sweep

    def __init__(self, worker: Worker) -> None:
        self.worker, self.complete = worker, True
        self.jobs: dict[str, Job] = {}
        self.done: dict[str, Record] = {}
        self.searching = False
        self.conclusions: list[str] = []

    def run(self, invocation: Invocation) -> None:
        """Run the jobs, or with `fetch` find their data, or with `tune` find their best plans."""
        jobs, sweep, worker = invocation.jobs, invocation.sweep, self.worker
        if sweep.fetch:
            self.complete = bool(teams.RANK) or _fetch(jobs, worker)
        elif sweep.tune:
            for job, name in zip(jobs, tuning.file_names(jobs), strict=True):
                path = sweep.folder / "plans" / name
                conclusion = tuning.tune(job, sweep, worker, partial(self._trial, sweep), path)
                self.conclusions.append(conclusion or f"No plan is saved for {label(job.brief)}: its first job failed.")
                self.complete &= bool(conclusion)
        else:
            self._launch(invocation)

    def try_job(self, job: Job, sweep: Sweep) -> float:
        """Run a job that a sweeper plugin has chosen, and return its measure."""
        measure = tuning.objective(self._trial(sweep, job), sweep.objective)
        key = min(self.done, key=lambda key: tuning.objective(self.done[key], sweep.objective))
        self.conclusions = [f"The best job is {label(self.jobs[key].brief)}"] * self.done[key].timed
        return measure

    def finish(self) -> bool:
        """Log and report the jobs, and return whether they succeeded."""
        if not self.done:
            return self.complete
        ran = {key: self.done[key] for key in self.jobs if self.done[key].status != Status.SKIPPED}
        for key, record in ran.items():  # An unchecked job is logged only now, since a later one might confirm it.
            tracking.log_job(self.sweep, record, label(self.jobs[key].brief))
        if self.sweep.multirun:
            _report([self.done[key] for key in (ran if self.sweep.tune and ran else self.jobs)], self.sweep)
        for conclusion in self.conclusions:
            console.show(conclusion)
        expected = (Status.TIMEOUT, Status.MEMORY) if self.searching and self.conclusions else ()
        failed = any(record.failed and record.status not in expected for record in ran.values())
        return self.complete and bool(ran) and not failed

    def _trial(self, sweep: Sweep, job: Job) -> Record:
        self.searching = True
        if job.key not in self.done:
            self._launch(Invocation([job], sweep))
        return self.done[job.key]

    def _launch(self, invocation: Invocation) -> None:
        self.sweep, first = invocation.sweep, not self.jobs
        self.jobs |= {job.key: job for job in invocation.jobs}
        conflicts.check(list(self.jobs.values()), self.sweep, self.worker)
        if teams.RANK:  # Rank 0 prints, records and logs, and its exit status is the command's.
            for job in invocation.jobs:
                runner.run(job, self.sweep, self.worker)
            return
        if first:
            _begin(invocation, self.worker)
        with launchers.start(invocation, self.worker) as outcomes:
            for outcome in outcomes:
                job, record = outcome.job, outcome.record
                for changed in checks.against_each_other(job, record, self.done.values()):
                    records.save(self.sweep.folder, changed)
                self.done[job.key] = record
                _show(outcome, self.sweep, len(self.done))
                if record.status not in (Status.UNCHECKED, Status.SKIPPED):
                    tracking.log_job(self.sweep, record, label(job.brief))


def _begin(invocation: Invocation, worker: Worker) -> None:
    sweep = invocation.sweep
    tracking.prepare(sweep)
    if sweep.multirun:
        Layout.of(sweep.layout).save(sweep.folder)
    if invocation.launcher:
        console.notify(console.launch_line(len(invocation.jobs), sweep.folder))
    else:
        console.notify(console.device_line(worker.call("gpm.experiments.measure.provenance:device")))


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
