"""Finding the Python of each stack, or building it from the stack's lock."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from thalovant_skillkit._trial.environments import uv_program

from ..refusal import Refused
from ..report.terminal import show


def pythons(
    stacks: Iterable[str], named: Mapping[str, Path], folder: Path | None, locks: Path | None
) -> dict[str, Path]:
    """A named environment is used as it is. The others are in `folder`, synced to `locks`."""
    found = {}
    for stack in stacks:
        if stack in named:
            place = named[stack]
        elif folder is None:
            raise Refused(
                f"where is {stack}? Give --env {stack}=PATH, or --envs DIR "
                "(with --locks DIR to build it there)"
            )
        else:
            place = folder / stack
            if locks is not None:
                _sync(place, locks / f"{stack}.txt")
        # Not resolved: a virtual environment's Python is a link to one outside it.
        python = (place if place.is_file() else place / "bin" / "python").absolute()
        if not python.is_file():
            raise Refused(f"no environment for {stack} in {place}; --envs with --locks builds one")
        found[stack] = python
    return found


def _sync(place: Path, lock: Path) -> None:
    if not lock.is_file():
        raise Refused(f"{lock}: no such lock")
    built_here = place / ".thalovant-mixed"
    if place.exists() and not built_here.exists():
        raise Refused(
            f"{place} was not built by this command, and syncing would remove packages from it; "
            "leave out --locks, or choose another --envs"
        )
    show(f"Syncing {place} with {lock}")
    if not place.exists():
        _uv("venv", "--python", sys.executable, place.absolute())
        built_here.touch()
    _uv("pip", "sync", "--python", place.absolute() / "bin" / "python", lock.absolute())


def _uv(*arguments: str | Path) -> None:
    uv = uv_program()
    if uv is None:
        raise Refused("--locks needs uv, which is not installed: run `pip install uv`")
    if subprocess.run([uv, "--quiet", *arguments], check=False).returncode:
        raise Refused(f"uv {' '.join(map(str, arguments))} failed")
