"""Under a real old pytest, the plugin is out of the way until something uses it."""

import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest

from pytest_thalovant import _fixtures, _markers

FIXTURES = [
    name
    for name, value in vars(_fixtures).items()
    if "fixture" in repr(value).lower()
    and callable(value)
    and name[0] != "_"
    and not isinstance(value, type)
]
MARKERS = [text.partition(":")[0].partition("(")[0] for text in _markers.DESCRIPTIONS]


@pytest.mark.parametrize("old", ["pytest==7.2.0 pluggy==1.0.0", "pytest==7.4.4", "pytest==6.2.5"])
def test_an_old_pytest(old, tmp_path):
    packages = tmp_path / "packages"
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--target", packages]
    subprocess.run([*install, "--python", sys.executable, *old.split()], check=True)
    (packages / "pytest_thalovant").symlink_to(Path(_fixtures.__file__).parent)
    (point,) = distribution("thalovant-skillkit").entry_points.select(group="pytest11")

    def run(test, *flags):
        (tmp_path / "test_a.py").write_text(f"import pytest\n{test}")
        command = [sys.executable, "-S", "-m", "pytest", "-p", point.value, "--assert=plain"]
        command += ["--strict-markers", "test_a.py", *flags]
        options = {"cwd": tmp_path, "env": {"PYTHONPATH": str(packages)}, "text": True}
        done = subprocess.run(command, capture_output=True, **options)
        return done.returncode, done.stdout + done.stderr

    status, output = run(
        f"{[f'pytest.mark.{m}' for m in MARKERS]}\n".replace("'", "") + "def test_a(): pass"
    )
    assert (status, "thalovant-skillkit needs" in output) == (0, False), output
    status, output = run("".join(f"def test_{name}({name}): pass\n" for name in FIXTURES), "-rN")
    assert (status, output.count("\nthalovant-skillkit needs pytest 8")) == (1, len(FIXTURES))
    status, output = run("", "--ovos-audit")
    assert (status, len(output.strip().splitlines())) == (4, 1)
    assert "needs pytest 8" in output
