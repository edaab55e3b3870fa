import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from thalovant_skillkit._tools.findings import RULES

PROJECT = Path(__file__).parents[3]
INTENT = "ovos_skill_tea/locale/en-US/brew.intent"


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "check gone",
        "check gone --fleet-only",
        "check pyproject.toml",
        "check --fleet gone",
        "check --model ./gone",
        "check --no-fleet --fleet-only",
        "check --threshold nan",
        "check --threshold 85",
        "check-artifacts",
        "check-artifacts gone --wheel a",
        "check-artifacts --wheel a --wheel-count a=-1",
        "check-artifacts --wheel a --sdist-count a",
        "locales gone",
        "new tea --priority 90",
        "new tea --priority 101",
    ],
)
def test_invalid_usage(skill, run, monkeypatch, arguments):
    monkeypatch.chdir(skill.root)
    result = run(*arguments.split())
    assert (result.status, result.out) == (2, "")
    assert "error" in result.err


@pytest.mark.parametrize("arguments", ["check --no-fleet", "check --fleet-only", "locales"])
def test_a_folder_with_no_skill_is_never_ok(empty, run, arguments):
    result = run(*arguments.split(), empty.root)
    assert result.status == 1
    assert "no skill found" in result.out


def test_text(skill, run):
    skill.append(INTENT, "(tea\n")
    result = run("check", skill.root, "--no-fleet")
    assert result.status == 1
    assert result.out.splitlines() == [
        f"{INTENT}:2: error: OVOS skips this line; a ( is never closed: add the ) "
        "[intent-template]",
        "failed: 1 error, 0 warnings",
    ]


def test_warnings_pass_and_are_shortened(skill, run):
    for number in range(12):
        skill.write(f"@en-US/{number}.voc", "a")
    result = run("check", skill.root, "--no-fleet")
    assert (result.status, result.out.count("warning:")) == (0, 10)
    assert "2 more missing-translation" in result.out
    assert run("check", skill.root, "--no-fleet", "--all").out.count("warning:") == 12


def test_json(skill, run):
    skill.append(INTENT, "(tea\n")
    report = json.loads(run("check", skill.root, "--no-fleet", "--format", "json").out)
    (finding,) = report["findings"]
    assert "never closed" in finding.pop("message")
    assert finding == {"severity": "error", "file": INTENT, "line": 2, "rule": "intent-template"}
    assert (report["ok"], report["notes"]) == (False, [])


def test_annotations_are_escaped_and_start_at_the_workspace(skill, run, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(skill.root.parent))
    skill.write("@de-DE/a,b\n::c.intent", "a {100%}")
    first, _ = run("check", skill.root, "--no-fleet").out.splitlines()
    assert first.startswith(
        "::error file=ovos-skill-tea/ovos_skill_tea/locale/de-DE/a%2Cb%0A%3A%3Ac.intent,"
        "line=1,title=intent-template::"
    )
    assert "{100%25}" in first


def test_help_imports_no_ovos():
    code = (
        "import sys; from thalovant_skillkit.cli import main; assert main(['--help']) == 0;"
        "assert not [name for name in sys.modules if name.startswith(('ovos', 'model2vec'))]"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_the_pre_commit_hook_checks_the_current_folder(skill, run, monkeypatch):
    (hook,) = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
    _, *arguments = shlex.split(hook["entry"])
    monkeypatch.chdir(skill.root)
    assert run(*arguments).status == 0
    skill.append(INTENT, "(tea\n")
    assert run(*arguments).status == 1


def test_the_manual_lists_every_rule():
    manual = (PROJECT / "docs/cli.md").read_text(encoding="utf-8")
    assert re.findall(r"^\| `([a-z-]+)` \| (?:error|warning|either)", manual, re.M) == list(RULES)


@pytest.mark.parametrize("style", ["text", "github"])
def test_the_last_line_says_ok_only_with_nothing_to_report(skill, run, style):
    arguments = ("check", skill.root, "--no-fleet", "--format", style)
    assert run(*arguments).out.startswith("ok: ")
    skill.write("@de-DE/brew.intent", "koche {sorte} tee\n")
    result = run(*arguments)
    assert result.status == 0
    assert result.out.splitlines()[-1] == "passed with warnings: 0 errors, 1 warning"


@pytest.mark.parametrize("suffix", ["intent", "voc", "dialog", "entity", "blacklist"])
def test_a_plain_line_past_the_limit(skill, suffix):
    for lang, words in (("en-US", 5500), ("de-DE", 5000)):
        skill.write(f"@{lang}/long.{suffix}", "tea " * words)
    assert skill.found() == [f"error limit @en-US/long.{suffix}:1"]
