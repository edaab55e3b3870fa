"""What can be told about the suites from their files, without importing them."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from pathlib import Path

from ..judging import catalogue
from ..judging.verdict import Result
from ..refusal import Refused, unknown
from ..text_files import read_leniently


def locate(target: str, suites: Path) -> str:
    """A folder, file or test, as a node id or the start of one."""
    path, separator, test = target.partition("::")
    for base in (suites, suites.parent, Path.cwd()):
        found = (base / path).resolve()
        if found.exists() and found.is_relative_to(suites):
            return "/".join(found.relative_to(suites).parts) + separator + test
    files = _test_files(suites)
    names = {str(name) for file in files for name in (file, file.parent)}
    raise Refused(f"{unknown('suite', path, names)} (suites are under {suites})")


def named_by(path: Path, clauses: catalogue.Catalogue) -> list[str]:
    """The clauses that a test file or folder may name, read from it and its helper modules."""
    if path.is_dir():
        files = list(path.rglob("*.py"))
    else:
        files = [path, *(p for p in path.parent.glob("*.py") if not p.name.startswith("test_"))]
    named = clauses.named_in("\n".join(map(read_leniently, files)))
    return sorted(name for name in named if not clauses.clauses[name].exemption)


def files_naming(clause: str, root: Path) -> list[str]:
    suites, clauses = root / "suites", catalogue.load(root / "clauses")
    return [str(file) for file in _test_files(suites) if clause in named_by(suites / file, clauses)]


def stand_ins(
    collected: Iterable[str], root: Path, clauses: catalogue.Catalogue | None = None
) -> dict[str, Result]:
    """For each file that was not imported, a result that stands for its tests, none run."""
    suites = root / "suites"
    clauses = clauses or catalogue.load(root / "clauses")
    seen = {name.partition("::")[0] for name in collected}
    return {
        str(file): Result(str(file), named_by(suites / file, clauses))
        for file in _test_files(suites)
        if seen.isdisjoint(map(str, [file, *file.parents]))
        and "test_" in read_leniently(suites / file)
    }


def names(root: Path) -> list[str]:
    """The suites: each folder, or loose file, that holds tests."""
    return sorted({file.parts[0] for file in _test_files(root / "suites")})


def version(root: Path) -> str:
    """A digest of the tests and drivers, which change between commits of one release."""
    return digest(root / "suites", root / "drivers")


def digest(*folders: Path) -> str:
    sources = (path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py")))
    return hashlib.sha256(b"\0".join(sources)).hexdigest()[:16]


def _test_files(suites: Path) -> list[Path]:
    return sorted(path.relative_to(suites) for path in suites.rglob("test_*.py"))
