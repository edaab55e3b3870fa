"""Runs that meet a huge line, Mycroft's files, an unusual layout or a full disk."""

import json

import pytest

from pytest_thalovant import SkillError
from pytest_thalovant._project.limits import refuse_huge_templates

HUGE = "go " + "(a|b) " * 30
CODE = """
    from ovos_workshop.decorators import intent_handler
    from ovos_workshop.skills import OVOSSkill

    class Skill(OVOSSkill):
        @intent_handler("on.intent")
        def on(self, message):
            self.speak("on")
"""
LAMP = {"lamp/__init__.py": CODE, "lamp/locale/en-US/on.intent": "lamp on\n"}
TEST = {"test/test_lamp.py": "def test_it(voice): assert voice.say('lamp on').spoken == ['on']"}


def test_a_huge_line_is_refused_by_the_audit_and_by_voice(checkout, audit):
    checkout("lamp", LAMP | TEST | {"lamp/locale/en-US/on.intent": f"lamp on\n{HUGE}\n"})
    result = audit("--ovos-audit")
    failed = [text for outcome, text in result.items.values() if outcome in ("failure", "error")]
    assert len(failed) == 3
    assert all("on.intent:2" in text and "1,073,741,824 combinations" in text for text in failed)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("locale/en-us/deep/a.voc", HUGE),
        ("locale/en/a.entity", HUGE),
        ("dialog/en-US/a.dialog", HUGE + "{price:.2f}"),
        ("locale/en-US/a.intent", "<ten> " * 9),
        ("locale/en-US/a.intent", "word " * 5000),
    ],
    ids=lambda value: value[:24],
)
def test_every_expanded_file_of_a_loaded_language_counts(tmp_path, name, line):
    classes = {"lamp": type("Skill", (), {"LOCALE_DIR": tmp_path / "locale"})}
    for file, text in {"locale/en-US/ten.voc": "\n".join("abcdefghij"), name: "fine"}.items():
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_text(text)
    refuse_huge_templates(classes, ["en-US"], tmp_path)
    (tmp_path / name).write_text(line)
    refuse_huge_templates(classes, ["de-DE"], tmp_path)
    with pytest.raises(SkillError, match=f"{name}:1: this line is too large"):
        refuse_huge_templates(classes, ["en-US"], tmp_path)
    (tmp_path / "pyproject.toml").write_text('[tool.thalovant-skillkit]\nignore = ["limit"]')
    refuse_huge_templates(classes, ["en-US"], tmp_path)


def test_mycroft_cases_are_read_and_other_files_named(checkout, audit):
    cases = {
        "hit.intent.json": {"utterance": "lamp on", "intent_type": "on.intent"},
        "miss.intent.json": {"utterance": "sing a song", "intent_type": "on.intent"},
        "dialog.intent.json": {"utterance": "lamp on", "expected_dialog": "on"},
        "plain.json": {"utterance": "lamp on"},
    }
    files = {f"test/intent/{name}": json.dumps(case) for name, case in cases.items()}
    checkout("lamp", LAMP | files | {"test/behave/lamp.feature": "Feature: lamp"})
    result = audit("--ovos-audit")
    result.assert_outcomes(passed=5, failed=1, skipped=3)
    assert "miss.intent.json:1: 'sing a song'" in result.items["en-US-on-sing_a_song"][1]
    names = ("lamp.feature", "dialog.intent.json", "plain.json")
    result.stdout.fnmatch_lines(["Not tried:", *(f"  test/*/{n} is not read: *" for n in names)])


def test_a_dotted_package_in_a_folder_of_its_own_loads(checkout, audit):
    pyproject = """
        [project.entry-points."opm.skill"]
        "lamp.test" = "acme.lamp:Skill"
        [tool.setuptools.package-dir]
        "acme.lamp" = "lib"
        [tool.pytest.ini_options]
        ovos_pipeline = ["padacioso"]
    """
    files = {name.replace("lamp/", "lib/"): text for name, text in LAMP.items()}
    files["lib/__init__.py"] += "\n    import acme.lamp.extra\n    from . import extra\n"
    checkout("lamp", files | TEST | {"pyproject.toml": pyproject, "lib/extra.py": ""})
    audit("--ovos-audit", "test").assert_outcomes(passed=1)


def test_recording_on_a_full_disk_keeps_the_old_file(checkout, audit, pytester):
    old = '{"version": 1, "misses": []}'
    full_disk = """
        import os, pytest

        @pytest.hookimpl(tryfirst=True)
        def pytest_sessionfinish():
            def refuse(descriptor):
                raise OSError(28, "No space left on device")
            os.fsync = refuse
    """
    files = {"ovos-known-misses.json": old, "conftest.py": full_disk, "a.intent.test": "sing"}
    checkout("lamp", LAMP | files)
    result = audit("--ovos-record-misses")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    (line,) = result.errlines
    assert "ovos-known-misses.json: No space left on device; nothing was written" in line
    assert (pytester.path / "ovos-known-misses.json").read_text() == old
    assert not list(pytester.path.glob(".*.tmp"))
