import re
import textwrap
import xml.etree.ElementTree as ET

import pytest


def write(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        path.write_bytes(content)


@pytest.fixture
def checkout(pytester):
    """`checkout(name, files)` writes a skill project whose id is `<name>.test`."""

    def make(name, files, folder="."):
        project = f"""
            [project]
            name = "{name}"
            version = "1"
            [project.entry-points."opm.skill"]
            "{name}.test" = "{name}:Skill"
            [tool.pytest.ini_options]
            testpaths = ["test"]
            ovos_pipeline = ["padacioso"]
        """
        write(pytester.path / folder, {"pyproject.toml": project, **files})

    return make


@pytest.fixture
def audit(pytester, monkeypatch):
    """Runs pytest in a process of its own. `result.items` maps names to (outcome, text)."""
    for name in ("CONFIG", "DATA", "CACHE", "STATE"):
        monkeypatch.delenv(f"XDG_{name}_HOME", raising=False)
    monkeypatch.setenv("COLUMNS", "250")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")

    def run(*arguments):
        report = pytester.path / ".report.xml"
        report.unlink(missing_ok=True)
        result = pytester.runpytest_subprocess(
            "-p", "pytest_thalovant.plugin", f"--junitxml={report}", *arguments, timeout=280
        )
        result.items = {}
        for case in ET.parse(report).iter("testcase") if report.exists() else ():
            detail = next(iter(case), None)
            outcome = "passed" if detail is None else detail.get("type") or detail.tag
            text = "" if detail is None else f"{detail.get('message')}\n{detail.text}"
            result.items[case.get("name")] = (re.sub(r"^pytest\.", "", outcome), text)
        return result

    return run
