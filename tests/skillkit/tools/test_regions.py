import json
import os

import pytest

from thalovant_skillkit.regions import regional_plan, regional_sources, sync_regions

DIALOG = "dialog/brewing.dialog"


def manifest(skill, **locales):
    tags = {tag.replace("_", "-"): entry for tag, entry in locales.items()}
    skill.write("@regional.json", {"version": 1, "locales": tags})


@pytest.fixture
def regional(skill):
    skill.write("@supported.json", {"note": "é", "locales": ["en-US", "de-DE"]})
    skill.write("@de-DE/ding.wav", b"\xff\x00\r\n")
    skill.write("@de-DE/.DS_Store", b"\xff")
    skill.write("@de-DE/dialog/brewing.ssml", "Ich koche <break/> {kind} Tee.\n")
    swiss = {"source": "de-DE", "overrides": {DIALOG: "Ich mache {kind} Tee.\n"}}
    manifest(skill, de_CH=swiss, de_AT={"source": "de-DE", "overrides": {}})
    return skill


def test_write_makes_the_regions_current(regional, run):
    before = regional.snapshot()
    assert run("locales", regional.root).status == 1
    assert {finding.rule for finding in regional.findings()} == {"regional"}
    assert regional.snapshot() == before

    assert run("locales", regional.root, "--write").status == 0
    assert run("locales", regional.root).status == 0
    assert regional.found() == []
    assert regional.path(f"@de-CH/{DIALOG}").read_text() == "Ich mache {kind} Tee.\n"
    assert regional.path("@de-CH/ding.wav").read_bytes() == b"\xff\x00\r\n"
    assert not regional.path("@de-CH/.DS_Store").exists()
    assert json.loads(regional.path("@supported.json").read_bytes()) == {
        "note": "é",
        "locales": ["de-AT", "de-CH", "de-DE", "en-US"],
    }


def test_a_reworded_dialog_loses_its_twin(regional):
    plan = regional_plan(regional.locale)
    assert sorted(plan["de-CH"]) == ["brew.intent", DIALOG]
    assert "dialog/brewing.ssml" in plan["de-AT"]
    assert regional_sources(regional.locale) == {"de-CH": "de-DE", "de-AT": "de-DE"}


def test_an_edit_is_stale_but_windows_line_ends_are_not(regional):
    sync_regions(regional.locale, write=True)
    regional.write("@de-AT/brew.intent", "koche {kind} tee\r\n")
    assert sync_regions(regional.locale) == []
    regional.write("@de-AT/brew.intent", "mach {kind} tee\n")
    assert regional.found() == ["error regional @de-AT/brew.intent:1"]


def test_an_obsolete_file_is_named_and_nothing_changes(regional):
    sync_regions(regional.locale, write=True)
    regional.path("@de-DE/ding.wav").unlink()
    regional.append("@de-DE/brew.intent", "mach {kind} tee\n")
    before = regional.snapshot()
    problems = sync_regions(regional.locale, write=True)
    assert [problem.partition(":")[0] for problem in problems] == [
        "de-CH/ding.wav",
        "de-AT/ding.wav",
    ]
    assert regional.snapshot() == before


@pytest.mark.parametrize(
    ("tag", "entry", "reason"),
    [
        ("../out", {"source": "de-DE"}, "not a language tag"),
        ("de-CH", {"source": "../de-DE"}, 'needs a "source"'),
        ("de-CH", {"source": "de-LU"}, "has no folder"),
        ("de-CH", {"source": "en-US"}, "same language"),
        ("de-CH", {"source": "de-AT"}, "name a base locale"),
        ("de-de", {"source": "de-DE"}, "name a base locale"),
        ("de_at", {"source": "de-DE"}, "two spellings"),
        ("de-CH", {"source": "de-DE", "override": {}}, "'override'"),
        ("de-CH", {"source": "de-DE", "overrides": []}, "whole text"),
        ("de-CH", {"source": "de-DE", "overrides": {"../../x": "a"}}, "no text resource"),
        ("de-CH", {"source": "de-DE", "overrides": {"../de-DE/brew.intent": "a"}}, "no text"),
        ("de-CH", {"source": "de-DE", "overrides": {DIALOG: "{sorte}"}}, "({kind})"),
        ("de-CH", {"source": "de-DE", "overrides": {DIALOG: "{kind}\ud800"}}, "surrogate"),
    ],
)
def test_a_bad_manifest_writes_nothing(skill, tag, entry, reason):
    skill.write(
        "@regional.json", {"version": 1, "locales": {"de-AT": {"source": "de-DE"}, tag: entry}}
    )
    before = skill.snapshot()
    (problem,) = sync_regions(skill.locale, write=True)
    assert problem.startswith("regional.json:")
    assert reason in problem
    assert skill.snapshot() == before
    assert [finding.rule for finding in skill.findings()] == ["regional"]


@pytest.mark.parametrize("link", ["@de-CH", "@de-CH/dialog", f"@de-CH/{DIALOG}"])
def test_never_writes_through_a_link(regional, tmp_path, link):
    (tmp_path / "outside").mkdir()
    regional.path(link).parent.mkdir(parents=True, exist_ok=True)
    regional.path(link).symlink_to(tmp_path / "outside")
    before = regional.snapshot()
    assert "is a link" in sync_regions(regional.locale, write=True)[0]
    assert regional.snapshot() == before


def test_a_failure_at_the_last_file_undoes_the_others(regional, monkeypatch):
    regional.write("@de-CH/brew.intent", "old\n")
    before = regional.snapshot()
    replace = os.replace

    def full_disk(source, target):
        if target.name == "supported.json":
            raise OSError("No space left on device")
        replace(source, target)

    monkeypatch.setattr(os, "replace", full_disk)
    assert "nothing was written" in sync_regions(regional.locale, write=True)[0]
    assert regional.snapshot() == before


def test_a_skill_without_a_manifest_needs_nothing(skill, run):
    before = skill.snapshot()
    assert run("locales", skill.root, "--write").status == 0
    assert skill.snapshot() == before
