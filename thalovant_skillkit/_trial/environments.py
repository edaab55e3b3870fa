"""Builds wheels, and keeps an environment for each stack, with uv."""

from __future__ import annotations

import hashlib
import importlib.metadata
import importlib.util
import os
import shutil
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from thalovant_skillkit._trial import kit, processes
from thalovant_skillkit._trial.processes import Progress
from thalovant_skillkit._trial.stacks import Stack


class UvError(Exception):
    """With what uv said."""

    def __init__(self, said: str, status: int = 1) -> None:
        super().__init__(said)
        #: 1: it has no solution, or a build failed. 2: it could not try, as with no index.
        self.status = status


def uv_program() -> str | None:
    if importlib.util.find_spec("uv"):
        try:
            return str(importlib.import_module("uv").find_uv_bin())
        except FileNotFoundError:
            pass  # The package is borrowed from another environment, without its program.
    return shutil.which("uv")


def cache_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    given = os.environ.get("THALOVANT_TEST_CACHE")
    return Path(given or Path(base, "thalovant-skillkit", "stacks")).absolute()


class Uv:
    """Runs in the scratch folder, where no project's settings apply."""

    def __init__(
        self, program: str, scratch: Path, progress: Progress, more_packages: Sequence[str] = ()
    ) -> None:
        self._program = program
        self.scratch = scratch
        self.progress = progress
        self.kit = kit.wheel(more_packages)
        (scratch / kit.WHEEL).write_bytes(self.kit)
        # Even a build that requires our name gets this copy.
        self.listing("builds.txt", [f"{kit.NAME} @ {(scratch / kit.WHEEL).as_uri()}"])

    def __call__(self, *arguments: str | Path, python: str | Path = sys.executable) -> None:
        command = [self._program, "--no-progress", *arguments, "--python", python]
        ended = processes.run(command, self.scratch, self.progress.tick)
        if ended.status:
            raise UvError(ended.output or f"uv ended with status {ended.status}", ended.status)

    def listing(self, name: str, lines: Sequence[str]) -> str:
        (self.scratch / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        return name

    def build(self, source: Path) -> Path:
        """Straight from the source, as `pip install` of a checkout or a git URL does."""
        out = self.scratch / "built"
        self("build", "--wheel", "--no-sources", "-b", "builds.txt", "--out-dir", out, source)
        return next(out.glob("*.whl"))


class Environment:
    def __init__(self, stack: Stack, uv: Uv) -> None:
        self.stack = stack
        self._uv = uv
        python = hashlib.sha256(f"{sys.base_prefix} {sys.version}".encode()).hexdigest()[:8]
        self.folder = cache_folder() / f"{stack.name}-{python}"
        self._prefix = self.folder / "env"
        self.python = self._prefix / "bin" / "python"
        places = {"base": str(self._prefix), "platbase": str(self._prefix)}
        self.packages = Path(sysconfig.get_path("purelib", "posix_prefix", places))

    @contextmanager
    def held(self) -> Iterator[None]:
        """Another run would change the packages under this one."""
        import fcntl

        self.folder.mkdir(parents=True, exist_ok=True)
        with open(self.folder / "lock", "w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self._uv.progress.say(f"{self.stack.name}: waiting for another run to end")
                fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def install(self, skill: Requirement, more: Sequence[str] = ()) -> None:
        """Leave the stack, this project, the skill and `more`, and nothing else."""
        if not (self.python.exists() and (self._prefix / "pyvenv.cfg").exists()):
            shutil.rmtree(self._prefix, ignore_errors=True)
            self._uv("venv", self._prefix)
        wheel = self.folder / kit.WHEEL
        # uv goes by its time, so a copy that has not changed is not installed again.
        if not wheel.exists() or wheel.read_bytes() != self._uv.kit:
            wheel.write_bytes(self._uv.kit)
        ours = f"{kit.NAME} @ {wheel.as_uri()}"
        name = canonicalize_name(skill.name)
        stack = [one for one in self.stack.required if Requirement(one).name != name]
        wanted = [*stack, ours, str(skill), *more]
        self._sync(wanted, ours)
        # The override that keeps our name ours also drops the extras that were asked of it.
        if extras := self._extras_asked_of_the_kit(skill):
            base = kit.requirements(())
            self._sync([*wanted, *(r for r in kit.requirements(extras) if r not in base)], ours)

    def _sync(self, wanted: Sequence[str], ours: str) -> None:
        uv = self._uv
        # uv keeps the versions that its output file has already, where it can.
        resolved = uv.listing("resolved.txt", self.stack.preferred)
        shared = ("--quiet", "--build-constraints", "builds.txt")
        resolving = [
            *("--overrides", uv.listing("overrides.txt", [ours])),
            *(["--prerelease=allow"] if self.stack.takes_prereleases else []),
            *("--no-sources", "--output-file", resolved, uv.listing("wanted.txt", wanted)),
        ]
        uv("pip", "compile", *shared, *resolving, python=self.python)
        uv("pip", "sync", *shared, resolved, python=self.python)

    def _extras_asked_of_the_kit(self, skill: Requirement) -> set[str]:
        asked = map(Requirement, self.distribution(skill.name).requires or ())
        return {
            extra
            for one in asked
            if canonicalize_name(one.name) == kit.NAME
            and (
                not one.marker
                or any(one.marker.evaluate({"extra": e}) for e in skill.extras | {""})
            )
            for extra in one.extras - {"skill", "testing"}
        }

    def distribution(self, name: str) -> importlib.metadata.Distribution:
        # A listing, since importlib remembers a folder's content by its time.
        for info in self.packages.glob("*.dist-info"):
            if canonicalize_name(info.name.partition("-")[0]) == canonicalize_name(name):
                return importlib.metadata.PathDistribution(info)
        raise UvError(f"{name} was not installed: its environment marker does not hold here")
