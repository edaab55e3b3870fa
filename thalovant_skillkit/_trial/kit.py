"""Packs the running copy of this project as a wheel, however it was installed.

Its name on PyPI is another project's, so no environment may get it from an index.
"""

from __future__ import annotations

import importlib.metadata
import importlib.util
import io
import zipfile
from collections.abc import Collection
from pathlib import Path

from packaging.requirements import Requirement

from thalovant_skillkit.version import __version__

NAME = "thalovant-skillkit"
WHEEL = f"thalovant_skillkit-{__version__}-py3-none-any.whl"
_PACKAGES = ("thalovant_skillkit", "pytest_thalovant")
_START_UP = "pytest_thalovant.pth"
_ENTRY_POINTS = """\
[console_scripts]
thalovant-skillkit = thalovant_skillkit.cli:main

[pytest11]
thalovant = pytest_thalovant._entry
"""


def requirements(extras: Collection[str]) -> list[str]:
    """What this project needs with these extras, itself aside."""
    wanted = map(Requirement, importlib.metadata.requires(NAME) or ())
    found = []
    for one in wanted:
        if not one.marker or any(one.marker.evaluate({"extra": e}) for e in ("", *extras)):
            one.marker = None
            found += requirements(one.extras) if one.name == NAME else [str(one)]
    return found


def wheel(more_packages: Collection[str] = ()) -> bytes:
    """The same bytes for the same code. It requires nothing: each stack brings its own versions."""
    files: dict[str, bytes] = {}
    for package in (*more_packages, *_PACKAGES):
        spec = importlib.util.find_spec(package)
        assert spec and spec.origin
        folder = Path(spec.origin).parent
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder.parent)
            if path.is_file() and "__pycache__" not in name.parts:
                files[name.as_posix()] = path.read_bytes()
    # Beside the packages, in a checkout as in an install.
    files[_START_UP] = (folder.parent / _START_UP).read_bytes()
    info = f"thalovant_skillkit-{__version__}.dist-info"
    described = {
        "METADATA": f"Metadata-Version: 2.1\nName: {NAME}\nVersion: {__version__}\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": _ENTRY_POINTS,
    }
    files |= {f"{info}/{name}": text.encode() for name, text in described.items()}
    record = f"{info}/RECORD"
    files[record] = "".join(f"{name},,\n" for name in (*files, record)).encode()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for member, content in files.items():
            archive.writestr(zipfile.ZipInfo(member), content)
    return packed.getvalue()
