"""One unmutated run of the suites: what each test did, and the lines that it reached."""

from __future__ import annotations

import collections
import hashlib
import json
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from coverage import CoverageData

from ...judging.verdict import Result
from ...refusal import Refused
from ...running.runner import Job, run_suites
from ...text_files import read_text, write_text
from .upstream_copy import UpstreamCopy
from .worker_setup import traced_into


def mask(lines: Iterable[int]) -> int:
    return sum(1 << line for line in set(lines))


def is_within(name: str, targets: Sequence[str]) -> bool:
    """Whether a file or test is one of `targets`, or inside one. No targets stand for all."""
    inside = (f"{target}{mark}" for target in targets for mark in "/:[")
    return not targets or "" in targets or name in targets or name.startswith(tuple(inside))


@dataclass
class MappedTest:
    result: Result
    #: Seconds of CPU.
    cost: float
    #: The words of its source and id.
    words: frozenset[str]
    #: By file of the copy, a bit for each line.
    lines: dict[str, int]


@dataclass
class Reach:
    tests: dict[str, MappedTest] = field(default_factory=dict)
    #: All that the run imported.
    modules: list[str] = field(default_factory=list)
    #: A digest of each test file that was mapped.
    files: dict[str, str] = field(default_factory=dict)


def mapped(job: Job, copy: UpstreamCopy, saved: Path, targets: Sequence[str]) -> Reach:
    """The map in `saved`, after a run of those files of `targets` that are new or changed since."""
    reach = _load(saved) if saved.exists() else Reach()
    suites = job.root / "suites"
    files = {
        path.relative_to(suites).as_posix(): _digest(path)
        for path in sorted(suites.rglob("test_*.py"))
    }
    kept = {file for file, digest in files.items() if reach.files.get(file) == digest}
    reach.tests = {n: test for n, test in reach.tests.items() if n.partition("::")[0] in kept}
    paths = [target.partition("::")[0] for target in targets]
    stale = [file for file in files if file not in kept and is_within(file, paths)]
    reach.files = {file: files[file] for file in [*kept, *stale]}
    if stale:
        print(f"Mapping the lines that {len(stale)} test files reach.", flush=True)
        _extend(reach, replace(job, targets=stale), copy)
        _save(reach, saved)
    return reach


def _digest(test_file: Path) -> str:
    helpers = (p for p in test_file.parent.glob("*.py") if not p.name.startswith("test_"))
    return hashlib.sha256(
        b"".join(p.read_bytes() for p in [test_file, *sorted(helpers)])
    ).hexdigest()


def _extend(reach: Reach, job: Job, copy: UpstreamCopy) -> None:
    with tempfile.TemporaryDirectory(prefix="tc-") as folder:
        run = run_suites(replace(job, env=traced_into(Path(folder))))
        if run.interrupted:
            raise KeyboardInterrupt
        if run.problems:
            raise Refused("\n".join(["the suites do not run unmutated:", *run.problems]))
        lines: dict[str, dict[str, int]] = collections.defaultdict(dict)
        for path in Path(folder).glob("lines.*"):
            data = CoverageData(path)
            data.read()
            for file in copy.texts:
                for line, tests in data.contexts_by_lineno(str(copy.root / file)).items():
                    for test in tests:
                        lines[test][file] = lines[test].get(file, 0) | 1 << line
        for path in Path(folder).glob("modules.*"):
            reach.modules = list(dict.fromkeys(reach.modules + json.loads(read_text(path))))
    for name in run.selected:
        result = run.results[name]
        reach.tests[name] = MappedTest(
            replace(result, trace="", properties={}),
            result.properties.get("cost", result.seconds),
            frozenset(result.properties.get("words", ())),
            lines[name],
        )


def _save(reach: Reach, path: Path) -> None:
    tests = [
        [asdict(t.result), t.cost, sorted(t.words), {f: hex(bits) for f, bits in t.lines.items()}]
        for t in reach.tests.values()
    ]
    write_text(path, json.dumps({"tests": tests, "modules": reach.modules, "files": reach.files}))


def _load(path: Path) -> Reach:
    saved = json.loads(read_text(path))
    tests = {
        result["id"]: MappedTest(
            Result(**result), cost, frozenset(words), {f: int(h, 16) for f, h in lines.items()}
        )
        for result, cost, words, lines in saved["tests"]
    }
    return Reach(tests, saved["modules"], saved["files"])
