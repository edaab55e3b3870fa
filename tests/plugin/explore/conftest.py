import json

import pytest

PROJECT = """
[project]
name = "shed"
version = "1"
[project.entry-points."opm.skill"]
"shed.test" = "shed:Shed"
[tool.pytest.ini_options]
ovos_pipeline = "padacioso adapt"
ovos_timeout = "{timeout}"
ovos_load_timeout = "{timeout}"
"""


@pytest.fixture
def project(pytester, monkeypatch):
    """Writes a skill. `files` are by their paths in its locale folder."""
    for name in ("CONFIG", "DATA", "CACHE", "STATE"):
        monkeypatch.delenv(f"XDG_{name}_HOME", raising=False)

    def write(source, files, timeout=30):
        texts = {f"shed/locale/{name}": text for name, text in files.items()}
        texts |= {"shed/__init__.py": source, "pyproject.toml": PROJECT.format(timeout=timeout)}
        for name, text in texts.items():
            (pytester.path / name).parent.mkdir(parents=True, exist_ok=True)
            (pytester.path / name).write_text(text, encoding="utf-8")

    return write


@pytest.fixture
def explore(pytester):
    """The run's result, with its JSON as `data`."""

    def run(*flags):
        flags = ("--ovos-explore-only", "--ovos-explore-json=found.json", *flags)
        result = pytester.runpytest_subprocess(*flags, timeout=900)
        result.data = json.loads((pytester.path / "found.json").read_text(encoding="utf-8"))
        result.faults = [one for one in result.data["findings"] if one["severity"] == "fault"]
        result.notes = [one for one in result.data["findings"] if one["severity"] == "note"]
        return result

    return run


@pytest.fixture
def paste(pytester):
    """Runs the tests of these findings."""

    def run(findings):
        pytester.makepyfile(test_pasted="\n\n".join(one["test"] for one in findings))
        return pytester.runpytest_subprocess("test_pasted.py", "--tb=short", timeout=900)

    return run
