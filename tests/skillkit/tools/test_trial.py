"""`thalovant-skillkit test`, with real builds and real environments."""

import importlib.metadata
import os
import signal
import socket
import subprocess
import sys
import zipfile

import pytest
from packaging.requirements import Requirement

from thalovant_skillkit._tools.discovery import Checkout
from thalovant_skillkit._trial import command, kit, stacks, target

COMMAND = [sys.executable, "-m", "thalovant_skillkit.cli", "test"]
PROJECT = """\
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"

[project]
name = "ovos-skill-tea"
version = "1.0"
dependencies = ["ovos-workshop>=9", "thalovant-skillkit[redis]<1"]
optional-dependencies.test = ["humanize"]

[project.entry-points."opm.skill"]
"tea.test" = "ovos_skill_tea:TeaSkill"

[tool.setuptools]
packages = ["ovos_skill_tea"]
package-data.ovos_skill_tea = ["locale/**/*"]

[tool.pytest.ini_options]
ovos_pipeline = ["padacioso"]
pythonpath = ["."]
"""
CODE = """\
from pathlib import Path
from ovos_workshop.decorators import intent_handler
from ovos_workshop.skills import OVOSSkill

class TeaSkill(OVOSSkill):
    @intent_handler("brew.intent")
    def brew(self, message):
        self.speak((Path(__file__).parent / "menu.txt").read_text())
"""
OWN_TESTS = """\
import sys
from pathlib import Path
import humanize, redis, ovos_skill_tea, thalovant_skillkit

def test_the_wheel_and_this_kit_are_in_use():
    assert ovos_skill_tea.__file__.startswith(sys.prefix)
    assert (Path(thalovant_skillkit.__file__).parent / "_trial").is_dir()
    Path("litter").touch()

def test_brew(voice):
    assert voice.say("brew some tea").spoken == ["Green"]
"""


@pytest.fixture
def tea(empty):
    """It works in its checkout, and no reading of it shows that the wheel lacks the menu."""
    empty.write("pyproject.toml", PROJECT)
    empty.write("ovos_skill_tea/__init__.py", CODE)
    empty.write("ovos_skill_tea/menu.txt", "Green")
    empty.write("@en-US/brew.intent", "brew some tea\n")
    return empty


def table(output):
    lines = output[output.rindex("\nstack ") :].strip().splitlines()[:-1]
    head, *rows = ([cell.strip() for cell in line.split("  ") if cell] for line in lines)
    return {row[0]: dict(zip(head, row, strict=True)) for row in rows}


def test_the_wheel_is_tried_on_each_stack_that_can_have_it(tea, trial_cache, tmp_path_factory):
    tea.write("test/test_tea.py", OWN_TESTS)
    tea.write("ovos_skill_tea.egg-info/SOURCES.txt", "ovos_skill_tea/menu.txt\n")
    tea.write("@en-US/unused.intent", "never said\n")
    name = "ovos_skill_tea/locale/en-US/unused.intent"
    miss = {"file": name, "lang": "en-US", "intent": "unused", "text": "registered"}
    tea.write("ovos-known-misses.json", {"version": 1, "misses": [miss]})
    before, page = tea.snapshot(), tmp_path_factory.mktemp("page") / "report.html"

    flags = ["--stack=release", "--stack=current", "--lang=en", "--seed=3", f"--report={page}"]
    done = subprocess.run([*COMMAND, *flags], cwd=tea.root, capture_output=True, text=True)

    assert done.returncode == 1, done.stderr
    rows = table(done.stdout)
    assert [rows["release"][step] for step in ("install", "audit")] == ["unresolvable", "not run"]
    assert "ovos-workshop>=9" in done.stdout
    current = rows["current"]
    assert current["ovos-core"] == importlib.metadata.version("ovos-core")
    assert (current["install"], current["check"]) == ("ok", "ok")
    assert current["audit"] == "4 passed, 1 xfailed, 1 skipped"
    assert current["explore"].startswith("1 fault,")
    assert current["tests"] == "1 failed, 1 passed"
    assert "ovos_skill_tea/__init__.py:8" in done.stdout
    assert "seed=3" in done.stdout
    assert "current: explore: 1 fault" in done.stderr
    assert "FileNotFoundError" in page.read_text() and "installed on release" in page.read_text()
    assert tea.snapshot() == before


def test_a_requirement_starts_up_under_the_guard(tea, trial_cache, tmp_path):
    mark = tmp_path / "started"
    start_up = f"""
    def initialize(self):
        try:
            open({str(mark)!r}, "w")
        except OSError:
            pass
    """
    tea.write("ovos_skill_tea/__init__.py", CODE + start_up)
    tea.write("pyproject.toml", PROJECT.replace('["locale/**/*"]', '["locale/**/*", "*.txt"]'))
    subprocess.run([sys.executable, "-m", "uv", "build", "-q", "--wheel", tea.root], check=True)
    (wheel,) = tea.root.glob("dist/*.whl")

    done = subprocess.run(
        [*COMMAND, f"ovos-skill-tea @ {wheel.as_uri()}"], capture_output=True, text=True
    )

    assert done.returncode == 0, done.stdout + done.stderr
    row = table(done.stdout)["current"]
    assert [row[step] for step in ("check", "audit", "tests")] == ["ok", "4 passed", "none"]
    assert row["explore"] == "no fault, 1/1 reached"
    assert not mark.exists()


def test_a_skill_that_hangs_as_it_loads_is_not_loaded_again(tea, trial_cache):
    tea.write("ovos_skill_tea/__init__.py", f"import time; time.sleep(1e6)\n{CODE}")
    tea.write("pyproject.toml", f'{PROJECT}ovos_load_timeout = "3"\novos_timeout = "3"\n')
    done = subprocess.run(COMMAND, cwd=tea.root, capture_output=True, text=True)
    row = table(done.stdout)["current"]
    assert (done.returncode, row["audit"], row["tests"]) == (1, "not run", "not run")
    assert "still importing" in done.stdout


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_process_and_no_file(tea, tmp_path_factory, ending):
    scratch = tmp_path_factory.mktemp("scratch")
    with socket.create_server(("127.0.0.1", 0)) as server:
        backend = f"""\
import os, signal, socket
if os.fork():
    os.wait()
signal.signal(signal.SIGINT, signal.SIG_IGN)
socket.create_connection({server.getsockname()}).recv(1)
"""
        tea.write("hangs.py", backend)
        build = 'requires = []\nbackend-path = ["."]\nbuild-backend = "hangs"\n'
        tea.write(
            "pyproject.toml", f"[build-system]\n{build}{PROJECT[PROJECT.index('[project]') :]}"
        )
        with subprocess.Popen(
            COMMAND,
            cwd=tea.root,
            env={**os.environ, "TMPDIR": str(scratch)},
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            server.settimeout(120)
            with server.accept()[0] as grandchild:
                process.send_signal(ending)
                assert process.wait() == 130
                grandchild.settimeout(30)
                assert grandchild.recv(1) == b""
    assert not list(scratch.glob("thalovant*"))


def test_a_wheel_that_cannot_be_built_is_a_fault_on_every_stack(tea, run, monkeypatch):
    tea.write("pyproject.toml", PROJECT.replace('"setuptools"', "").replace("setuptools.b", "b"))
    monkeypatch.setattr(stacks, "running_core", lambda: None)
    result = run("test", tea.root)
    assert result.status == 1
    assert table(result.out)["alpha"]["install"] == "no wheel"
    assert "No module named 'build_meta'" in result.out
    assert "has no ovos-core, so the stack is alpha" in result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--stack", "relase"], "no stack 'relase': choose among current, alpha,"),
        (["--stack", "august"], "no stack 'august'"),
        (["./nowhere"], "neither a folder nor a requirement"),
        (["ovos_skill_tea"], "has no pyproject.toml or setup.py"),
        (["Thalovant_Skillkit>=0.1"], "is no skill"),
        (["--lang", "en,de"], "the skill has no 'de', only en-US"),
        (["--budget", "0"], "seconds above 0"),
        (["--with", "two words"], "is not a requirement"),
        (["--report", "pyproject.toml"], "ends in .html"),
        ([], "run `pip install uv`"),
    ],
)
def test_bad_usage_is_refused_before_any_work(tea, run, monkeypatch, arguments, message):
    monkeypatch.chdir(tea.root)
    monkeypatch.setattr(command, "uv_program", lambda: None)
    result = run("test", *arguments)
    assert result.status == 2
    assert message in result.err


@pytest.mark.parametrize("name", stacks.names())
def test_a_stack_holds_its_ovos_and_leaves_skills_and_our_name_alone(name):
    required = {one.name: one for one in map(Requirement, stacks.named(name).required)}
    assert str(required["ovos-core"].specifier).startswith("==")
    assert "pytest" in required
    assert not [one for one in required if one.startswith("ovos-skill-") or one == kit.NAME]


def test_locale_files_that_the_wheel_lacks_are_named(skill, tmp_path):
    with zipfile.ZipFile(tmp_path / "tea.whl", "w") as wheel:
        for name in ("en-US/brew.intent", "en-US/dialog/brewing.dialog", "de-DE/brew.intent"):
            wheel.writestr(f"ovos_skill_tea/locale/{name}", "")
    skill.write("@README.md", "For translators")
    assert target.not_in_the_wheel(Checkout(skill.root), tmp_path / "tea.whl") == [
        "ovos_skill_tea/locale/de-DE/dialog/brewing.dialog"
    ]


def test_the_copy_has_no_link_back_into_the_checkout(skill, tmp_path_factory):
    skill.path("absolute").symlink_to(skill.path("pyproject.toml"))
    skill.path("outside").symlink_to("../shared.txt")
    skill.write("../shared.txt", "shared")
    skill.write(".venv/pyvenv.cfg", "")
    copy = target.copy(skill.root, tmp_path_factory.mktemp("copy"))
    assert (copy / "absolute").resolve() == copy / "pyproject.toml"
    assert (copy / "outside").read_text() == "shared"
    assert not (copy / ".venv").exists()


def test_the_tests_requirements_come_from_groups_and_files(skill):
    groups = 'test = ["responses", {include-group = "base"}]\nbase = ["syrupy"]\ndev = ["ruff"]\n'
    skill.append("pyproject.toml", f"[dependency-groups]\n{groups}")
    skill.write("test/requirements.txt", "\ufeffmock>=4  # why\r\n-e .\r\nthalovant_skillkit\r\n")
    found = target.requirements_for_tests(Checkout(skill.root), "ovos-skill-tea")
    assert found == ["responses", "syrupy", "mock>=4"]
