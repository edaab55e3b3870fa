import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from thalovant_skillkit import checks, cli

PYPROJECT = """\
[project]
name = "ovos-skill-tea"
version = "1.0"

[project.entry-points."opm.skill"]
"tea.test" = "ovos_skill_tea:TeaSkill"

[tool.setuptools.package-data]
ovos_skill_tea = ["locale/**/*"]
"""
CODE = """\
raise RuntimeError("the tools must never import a skill")


class TeaSkill(OVOSSkill):
    @intent_handler("brew.intent")
    def brew(self, message):
        self.speak_dialog("brewing", {"kind": message.data["kind"]})
"""


class Folder:
    """A checkout under construction. In a path, `@` stands for the locale folder."""

    def __init__(self, root):
        self.root = root
        self.locale = root / "ovos_skill_tea/locale"

    def path(self, name):
        return self.root / name.replace("@", "ovos_skill_tea/locale/")

    def write(self, name, content):
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1)
        path = self.path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def append(self, name, text):
        self.write(name, self.path(name).read_text(encoding="utf-8") + text)

    def promise(self, *tags):
        self.write("@supported.json", {"locales": list(tags)})

    def findings(self):
        return checks.findings(self.root)

    def found(self):
        """Each finding as `severity rule file:line`."""
        return [
            f"{f.severity} {f.rule} {f.file.replace('ovos_skill_tea/locale/', '@')}:{f.line}"
            for f in self.findings()
        ]

    def snapshot(self):
        paths = self.root.parent.rglob("*")
        return {path: path.read_bytes() if path.is_file() else None for path in paths}


@pytest.fixture(autouse=True)
def outside_github(monkeypatch):
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)


@pytest.fixture
def empty(tmp_path):
    (tmp_path / "ovos-skill-tea").mkdir()
    return Folder(tmp_path / "ovos-skill-tea")


@pytest.fixture
def skill(empty):
    """A skill with nothing to report, in English and German."""
    empty.write("pyproject.toml", PYPROJECT)
    empty.write("ovos_skill_tea/__init__.py", CODE)
    empty.write("@en-US/brew.intent", "(brew|make) [some] {kind} tea\n")
    empty.write("@en-US/dialog/brewing.dialog", "Brewing {kind} tea.\n")
    empty.write("@de-DE/brew.intent", "koche {kind} tee\n")
    empty.write("@de-DE/dialog/brewing.dialog", "Ich koche {kind} Tee.\n")
    return empty


@dataclass
class Result:
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys):
    def run(*arguments):
        status = cli.main([str(a) if isinstance(a, Path) else a for a in arguments])
        return Result(status, *capsys.readouterr())

    return run


@pytest.fixture
def trial_cache(tmp_path_factory, monkeypatch):
    """The environments of `thalovant-skillkit test`, made once by each worker."""
    monkeypatch.setenv("THALOVANT_TEST_CACHE", str(tmp_path_factory.getbasetemp() / "stacks"))
