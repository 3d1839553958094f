"""One invocation of the command: skips finished jobs, runs the others, and records, logs and reports them."""

import sys
from datetime import UTC, datetime
from pathlib import Path

from gpm.errors import InputError
from gpm.experiments import console, records, tracking
from gpm.experiments.job import Job, Sweep
from gpm.experiments.records import Record, Status
from gpm.experiments.worker import Worker, WorkerDied

MISTAKES = (Status.INVALID, Status.NO_DATA, Status.UNAVAILABLE)


class Session:
    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        self.sweep: Sweep | None = None
        self.records: dict[str, Record] = {}
        self.outputs: dict[Path, str] = {}

    def run(self, job: Job, sweep: Sweep) -> None:
        """Take one job from Hydra."""
        self.sweep = sweep
        record: Record = self.worker.call("gpm.experiments.provenance:identify", job)
        if sweep.fetch:
            if job.data not in self.records:
                print(f"{job.data}: {record.message or 'ready'}", flush=True)
            self.records[job.data] = record
            return
        if job.output and self.outputs.setdefault(job.output.resolve(), record.job) != record.job:
            raise InputError(
                f"two jobs would write {job.output}; name it after a setting, as in 'output=k${{task.k}}.txt'"
            )
        if record.job in self.records:  # A baseline, which has no plan, in a sweep over plans.
            return
        if not self.records:
            print(console.device_line(record.device), file=sys.stderr, flush=True)
        if sweep.multirun:
            record = self._run_in_sweep(job, sweep, record)
        else:
            record, preview = self._measure(job, record)
            if record.status in MISTAKES:
                raise InputError(record.message)
            print(console.job_block(job, record, preview, _save(sweep, record)), flush=True)
        self.records[record.job] = record
        tracking.log_job(sweep, record, console.label(job.brief))

    def finish(self) -> bool:
        """Report on a sweep. Returns whether every job succeeded."""
        done = list(self.records.values())
        if self.sweep and self.sweep.multirun and not self.sweep.fetch:
            from gpm.experiments.report import Layout, Report

            report = Report(done, Layout.of(self.sweep.layout), self.sweep.folder.name)
            report.check(self.sweep.typed_layout)
            folder = self.sweep.folder / "report"
            figures = report.write(folder)
            tracking.log_report(self.sweep, done, report.tables, figures)
            print(f"\n{report.text()}\n{console.tally(done)}. The report is in {console.short(folder)}", flush=True)
        return not any(record.failed for record in done)

    def _run_in_sweep(self, job: Job, sweep: Sweep, record: Record) -> Record:
        if not self.records:
            from gpm.experiments.report import Layout

            Layout.of(sweep.layout).save(sweep.folder)
        earlier = records.find(sweep.folder, record.job)
        current = earlier and earlier.fingerprint == record.fingerprint and not (job.output and not job.output.exists())
        if earlier and current and not (sweep.retry and earlier.failed):
            print(console.job_line(len(self.records) + 1, job, earlier, skipped=True), flush=True)
            return earlier
        record, preview = self._measure(job, record)
        self._compare(record)
        print(console.job_line(len(self.records) + 1, job, record), flush=True)
        if record.status == Status.FAULT:
            print(preview, end="", file=sys.stderr, flush=True)
        _save(sweep, record)
        return record

    def _measure(self, job: Job, record: Record) -> tuple[Record, str]:
        preview = ""
        if record.status == Status.OK:
            try:
                record, preview = self.worker.call("gpm.experiments.harness:measure", job, record)
            except WorkerDied as error:
                record.status, record.message = Status.FAULT, str(error)
                if error.timed_out:
                    record.status = Status.TIMEOUT
                    record.message = f"a call ran past the time limit of {job.timing.time_limit} s and was killed"
        if record.status == Status.FAULT:
            self.worker.close()  # after a CUDA error, every later call in that process fails too
        record.finished = datetime.now(UTC).isoformat(timespec="milliseconds")
        return record, preview

    def _compare(self, record: Record) -> None:
        """Hold an answer that is not known to be right against the sweep's first answer to the same question."""
        others = (other for other in self.records.values() if other.comparable and other.question == record.question)
        if record.comparable and not record.verified and (first := next(others, record)).answer != record.answer:
            record.status = Status.DISAGREES
            differences = {key: first.settings.get(key) for key in first.settings | record.settings}
            differences = {key: value for key, value in differences.items() if value != record.settings.get(key)}
            record.message = f"got {record.answer}, but {first.answer} with {console.label(differences) or 'gpm'}"


def _save(sweep: Sweep, record: Record) -> Path:
    """Records get shared, so their messages do not say where the user's folders are."""
    for folder, stand_in in ((Path.cwd(), "."), (Path.home(), "~")):
        if folder.name:
            record.message = record.message.replace(f"{folder}/", f"{stand_in}/")
    return records.save(sweep.folder, record)
