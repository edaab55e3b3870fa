"""Installed outside the checkout, the fixtures, the runner and the command work."""

import json
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
UV = [sys.executable, "-m", "uv", "--quiet"]

SKILL_TESTS = """
import sys
import pytest, pytest_thalovant, thalovant_skillkit

HELLO = "ovos-skill-hello-world.openvoiceos"

def test_the_installed_copy_is_in_use():
    assert pytest_thalovant.__file__.startswith(sys.prefix)
    assert thalovant_skillkit.__file__.startswith(sys.prefix)

def test_fixtures(managed_minicroft, capture_turn):
    assert capture_turn(managed_minicroft([HELLO]), "hello world").spoken

@pytest.mark.ovos(skills=[HELLO])
def test_voice(voice):
    assert voice.say("hello world").skill_id == HELLO
"""


def run(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    """Built from the source archive, so that a file missing from either shows."""
    run(*UV, "build", "--out-dir", folder, CHECKOUT)
    (built,) = folder.glob("*.whl")
    return built


def git_url(folder):
    """Only what git would carry: an ignored file that the package needs shows."""
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT)
    for name in listed.splitlines():
        if (CHECKOUT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Snapshot"]):
        run(*git, *step, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_installed_outside_the_checkout(source, tmp_path):
    environment, elsewhere = tmp_path / "environment", tmp_path / "elsewhere"
    programs = environment / "bin"
    venv.create(environment, symlinks=True)
    requirement = source(tmp_path / "source")
    run(*UV, "pip", "install", "--python", programs / "python", "--no-deps", requirement)
    # OVOS is borrowed from this environment, behind the new install.
    packages = Path(sysconfig.get_path("purelib", vars={"base": str(environment)}))
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    elsewhere.mkdir()
    (elsewhere / "test_skill.py").write_text(SKILL_TESTS)

    assert "3 passed" in run(programs / "python", "-m", "pytest", cwd=elsewhere)
    assert "1.0.0" in run(programs / "thalovant-skillkit", "--version", cwd=elsewhere)

    refused = [programs / "thalovant-skillkit", "test", "some-skill", "--stack=none"]
    assert "release, stable" in subprocess.run(refused, capture_output=True, text=True).stderr

    # The runner must ignore whatever pytest configuration lies about.
    (elsewhere / "pytest.ini").write_text("[pytest]\naddopts = --no-such-option\n")
    runner = programs / "thalovant-conformance"
    run(runner, "run", "stop_1", "--spec", "STOP-1", "--json", "run.json", cwd=elsewhere)
    run(runner, "report", "run.json", "--html", "report.html", cwd=elsewhere)
    report = json.loads((elsewhere / "run.json").read_text())
    assert report["stack"]["name"] == "alpha"
    assert sum(spec["kind"] != "behaviour" for spec in report["specs"].values()) == 26
    assert {"green", "xfail"} <= {clause["status"] for clause in report["clauses"].values()}
    assert "STOP-1" in (elsewhere / "report.html").read_text()
