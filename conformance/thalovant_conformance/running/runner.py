"""Runs the suites in supervised child processes, and returns one outcome per test.

    run = run_suites(Job(targets=["stop_1"], plugins=["my.plugin"], env={"X": "1"}))
    run.results["stop_1/test_cascade.py::test_newest_wins"].outcome

A worker that crashes or hangs costs the test that it was running; a new one takes the rest.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from .. import ROOT
from ..judging import catalogue
from ..judging.verdict import Gap, Result
from ..refusal import Refused, unknown
from . import pytest_options, sandbox, suite_files

DEFAULT_TIMEOUT = 120.0
FIXTURES = "thalovant_conformance.fixtures"
# Seconds that a worker may spend on collection or between tests, and on leaving when told to.
_IDLE_LIMIT = 300.0
_EXIT_LIMIT = 5.0
# A file whose set-up kills this many workers in a row is given up.
_SETUP_DEATHS = 2
_PYTEST_INI = """\
[pytest]
python_files = test_*.py
addopts = --import-mode=importlib --strict-markers --tb=short -q -p no:cacheprovider
"""


@dataclass(frozen=True)
class Job:
    """What to run. By default, everything."""

    #: Folders, files or node ids, from the working folder or from `suites/`.
    targets: Sequence[str] = ()
    #: Only the tests that name one of these clauses.
    clauses: Collection[str] | None = None
    #: More pytest plugins (module names), pytest arguments and environment variables.
    plugins: Sequence[str] = ()
    args: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    workers: int = 1
    timeout: float = DEFAULT_TIMEOUT
    shuffle: int | None = None
    engine: str | None = None
    topic_mirror: bool = True
    #: For the report: the running stack at which `plugins` and `env` aim the tests.
    bus: str = ""
    #: Probes that must hold: a test that needs a missing one is an error, not a skip.
    requires: Sequence[str] = ()
    #: Only so that `-x` passes over known gaps. Outcomes never depend on them.
    gaps: Sequence[Gap] = ()
    root: Path = ROOT
    #: The catalogue's folders, if it is more than that of `root`.
    clause_folders: Sequence[Path] = ()
    #: Only this part of the selection: its number from 1, and how many there are.
    shard: tuple[int, int] | None = None

    @property
    def catalogue_folders(self) -> list[Path]:
        return [folder.resolve() for folder in self.clause_folders or [self.root / "clauses"]]

    @property
    def catalogue(self) -> catalogue.Catalogue:
        return catalogue.load(*self.catalogue_folders)


@dataclass
class Run:
    #: Every test that was found, by node id, those that did not run included.
    results: dict[str, Result] = field(default_factory=dict)
    selected: list[str] = field(default_factory=list)
    #: What went wrong outside any one test.
    problems: list[str] = field(default_factory=list)
    interrupted: bool = False
    complete: bool = False
    seconds: float = 0.0
    #: A digest of the tests that were selected, in all shards; empty if there were none.
    selection: str = ""
    started: str = field(
        default_factory=lambda: datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    )

    def pending(self) -> list[str]:
        return [name for name in self.selected if self.results[name].outcome == "not-run"]


def run_suites(job: Job, on_result: Callable[[Result, Run], None] | None = None) -> Run:
    """Run `job`. After Ctrl-C it returns what it has, with `interrupted` set.

    Raises `Refused` for a target that does not exist, a wrong marker or a bad pytest argument.
    """
    pytest_options.check(job.args, job.workers)
    started = time.monotonic()
    with interruption() as interrupt, tempfile.TemporaryDirectory(prefix="tc-") as folder:
        supervisor = _Supervisor(job, Path(folder), on_result or (lambda *_: None))
        supervisor.supervise(interrupt)
    run = supervisor.run
    run.interrupted = interrupt.is_set()
    run.complete = supervisor.has_collected and not run.interrupted and not run.pending()
    run.results.update(suite_files.stand_ins(run.results, job.root, job.catalogue))
    run.seconds = round(time.monotonic() - started, 1)
    return run


class _Worker:
    """One pytest process, in a process group and a home of its own."""

    def __init__(self, job: Job, folder: Path, paths: Sequence[str], work: dict[str, Any]) -> None:
        self.name: str = work["worker"]
        self.test: str | None = None
        self.in_setup = self.has_collected = self.has_progressed = self.is_hung = False
        self.groups: list[int] = []
        self.deadline = time.monotonic() + _IDLE_LIMIT
        self._log, self._unread = folder / "log", b""
        env = sandbox.environment(folder) | dict(job.env)
        if job.engine:
            env["THALOVANT_CONFORMANCE_ENGINE"] = job.engine
        if not job.topic_mirror:
            env["THALOVANT_CONFORMANCE_TOPIC_MIRROR"] = "0"
        self._events = (folder / "events").open("w+b", buffering=0)
        (folder / "job").write_text(json.dumps(work | {"events": str(folder / "events")}))
        (folder / "pytest.ini").write_text(_PYTEST_INI)
        fixtures = [FIXTURES] if job.root == ROOT else []
        plugins = [
            "pytest_timeout",
            f"{__package__}.plugin",
            *fixtures,
            *job.plugins,
        ]
        lifeline, self._lifeline = os.pipe()
        command = [
            *(sys.executable, "-m", f"{__package__}.worker", str(lifeline)),
            *("-c", str(folder / "pytest.ini"), f"--conformance-job={folder / 'job'}"),
            *(f"--rootdir={work['suites']}", f"--confcutdir={work['suites']}"),
            *(word for plugin in plugins for word in ("-p", plugin)),
            f"--timeout={0 if pytest_options.debugs(job.args) else job.timeout}",
            *(str(Path(work["suites"], path)) for path in paths),
            *job.args,
        ]
        with self._log.open("wb") as log:
            is_shown = pytest_options.uses_terminal(job.args)
            output = None if is_shown else log
            self.process = subprocess.Popen(
                command,
                cwd=env["HOME"],
                env=env,
                stdin=None if is_shown and job.workers == 1 else subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[lifeline],
                start_new_session=True,
            )
        os.close(lifeline)

    def events(self) -> list[dict[str, Any]]:
        *lines, self._unread = (self._unread + self._events.read()).split(b"\n")
        return [json.loads(line) for line in lines]

    def log(self) -> str:
        return self._log.read_bytes()[-6000:].decode(errors="replace").strip()

    def wait(self, seconds: float) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)

    def kill(self) -> None:
        """End the worker and all that it started."""
        for event in self.events():
            if event["event"] == "groups":
                self.groups = event["ids"]
        for group in [self.process.pid, *self.groups]:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(group, signal.SIGKILL)
        self.process.wait()
        self._events.close()
        os.close(self._lifeline)


class _Supervisor:
    def __init__(self, job: Job, folder: Path, on_result: Callable[[Result, Run], None]) -> None:
        self.job, self.folder, self.on_result = job, folder, on_result
        self.suites = (job.root / "suites").resolve()
        self.targets = [suite_files.locate(target, self.suites) for target in job.targets] or [""]
        self.paths = list(dict.fromkeys(target.partition("::")[0] for target in self.targets))
        self.run = Run()
        self.workers: list[_Worker] = []
        self.has_collected = self.is_stopped = False
        self.done: set[str] = set()
        self.setup_deaths: dict[str, int] = {}

    def supervise(self, interrupt: threading.Event) -> None:
        (self.folder / "claims").mkdir()
        try:
            for number in range(self.job.workers):
                self._start(str(number))
            while self.workers and not interrupt.is_set():
                for worker in list(self.workers):
                    self._tend(worker)
                time.sleep(0.02)
            # Fixtures get a moment to stop their services. Tests cut short are not judged.
            for worker in self.workers:
                self._read(worker)
                worker.process.send_signal(signal.SIGINT)
            for worker in self.workers:
                worker.wait(_EXIT_LIMIT)
        finally:
            for worker in self.workers:
                worker.kill()

    def _start(self, name: str) -> None:
        job = self.job
        work = {
            "worker": name,
            "suites": str(self.suites),
            "clauses": list(map(str, job.catalogue_folders)),
            "claims": str(self.folder / "claims"),
            "targets": self.targets,
            "selected": None if job.clauses is None else sorted(job.clauses),
            "done": sorted(self.done),
            "engine": job.engine,
            "shuffle": job.shuffle,
            "shard": job.shard,
            "requires": list(job.requires),
            "gaps": [asdict(gap) for gap in job.gaps],
        }
        folder = Path(tempfile.mkdtemp(dir=self.folder, prefix=""))
        self.workers.append(_Worker(job, folder, self.paths, work))

    def _tend(self, worker: _Worker) -> None:
        has_exited = worker.process.poll() is not None
        self._read(worker)
        if not has_exited:
            if time.monotonic() < worker.deadline:
                return
            worker.is_hung = True
            worker.process.send_signal(signal.SIGUSR1)
            worker.wait(0.3)
        self.workers.remove(worker)
        worker.kill()
        self._account_for(worker)
        if worker.has_progressed and not self.is_stopped:
            claims = self.folder / "claims"
            others = {c.name for c in claims.iterdir() if os.readlink(c) != worker.name}
            if any(claim_name(test) not in others for test in set(self.run.selected) - self.done):
                self._start(worker.name)

    def _account_for(self, worker: _Worker) -> None:
        code = worker.process.returncode
        ending = f"signal {-code}" if code < 0 else f"exit code {code}"
        fate = "hung and was killed" if worker.is_hung else f"ended abruptly ({ending})"
        if worker.test:
            file = worker.test.partition("::")[0]
            deaths = self.setup_deaths[file] = (
                self.setup_deaths.get(file, 0) + 1
            ) * worker.in_setup
            lost = [worker.test]
            if deaths >= _SETUP_DEATHS:
                lost = [name for name in self.run.pending() if name.startswith(file + "::")]
            for name in lost:
                result = self.run.results[name]
                result.outcome, result.detail = "error", worker.log()
                result.message = f"{'in set-up: ' * worker.in_setup}the test process {fate}"
                self._record(result)
        elif not self.has_collected:
            raise Refused(f"pytest could not collect the suites: it {fate}\n{worker.log()}")
        elif not worker.has_collected or code not in (0, 1, 5):
            self._problem(f"a test process {fate} outside any test\n{worker.log()}")

    def _read(self, worker: _Worker) -> None:
        for event in worker.events():
            match event["event"]:
                case "broken":
                    self._broken(event)
                case "collected":
                    worker.has_collected = True
                    self._collected(event)
                case "unmet":
                    for reason in event["reasons"]:
                        self._problem(f"the install is broken: {reason}")
                case "started":
                    worker.test, limit = event["id"], event["limit"] or float("inf")
                    worker.in_setup = worker.has_progressed = True
                    # The timeout's signal comes first; then there is time to tear down.
                    worker.deadline = time.monotonic() + limit + min(2 * limit, 30)
                case "called":
                    worker.in_setup = False
                case "debugging":
                    worker.deadline = float("inf")
                case "finished":
                    result = Result(**event["result"])
                    self.setup_deaths.pop(result.id.partition("::")[0], None)
                    worker.test, worker.deadline = None, time.monotonic() + _IDLE_LIMIT
                    self._record(result)
                case "groups":
                    worker.groups = event["ids"]
                case "stopped":
                    worker.test, self.is_stopped = None, True

    def _collected(self, event: dict[str, Any]) -> None:
        for test in event["tests"]:
            self.run.results.setdefault(test["id"], Result(**test))
        if self.has_collected:
            if set(event["selected"]) != set(self.run.selected):
                self._problem("the suites' tests changed during the run; are their ids stable?")
                self.is_stopped = True
            return
        if event["refusals"]:
            raise Refused("\n".join(event["refusals"]))
        self.has_collected = True
        self.run.selected, self.run.selection = event["selected"], event["selection"]
        broken = tuple(result.id for result in self.run.results.values() if result.is_file)
        for target in self.targets:
            found = (name.startswith(target) for name in self.run.results)
            if "::" in target and not target.startswith(broken) and not any(found):
                raise Refused(unknown("test", target, self.run.results))

    def _broken(self, event: dict[str, Any]) -> None:
        """A file or folder that does not import is an error for the clauses that it names."""
        if self.has_collected:
            return
        place = self.suites / event["id"].partition("::")[0]
        named = suite_files.named_by(place, self.job.catalogue)
        result = self.run.results[event["id"]] = Result(event["id"], named)
        if self.job.clauses is None or not named or set(named) & set(self.job.clauses):
            result.outcome, result.detail = "error", event["detail"]
            result.message = f"cannot be collected: {event['message']}"
            self._problem(f"{result.id} {result.message}")

    def _record(self, result: Result) -> None:
        self.run.results[result.id] = result
        self.done.add(result.id)
        self.on_result(result, self.run)

    def _problem(self, text: str) -> None:
        if text not in self.run.problems:
            self.run.problems.append(text)


def claim_name(test: str) -> str:
    """The name under which a worker claims the file that holds `test`."""
    return test.partition("::")[0].replace("/", "+")


@contextlib.contextmanager
def interruption() -> Iterator[threading.Event]:
    """Turn Ctrl-C and `kill` into an event, so that no clean-up is cut short."""
    interrupt = threading.Event()
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if is_main else ()
    before = {
        number: signal.signal(number, lambda *_: interrupt.set())
        for number in numbers
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN  # nohup
    }
    try:
        yield interrupt
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
