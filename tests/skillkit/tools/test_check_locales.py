"""Locale files, as people save them."""

import pytest

from thalovant_skillkit import checks
from thalovant_skillkit.checks import _subject

DIALOG = "@en-US/dialog/brewing.dialog"
GERMAN = "@de-DE/dialog/brewing.dialog"
MANY = " ".join(f"[w{n}]" for n in range(25))


def test_bom_and_crlf_read_as_the_clean_file_does(skill):
    skill.write("@supported.json", '\ufeff{"locales": ["en-US", "de-DE"]}\r\n')
    skill.write(DIALOG, "\ufeff# comment (\r\nBrewing {kind} tea.\r\n")
    skill.write("@en-US/dialog/brewing.ssml", "\ufeffBrewing <break/> {kind} tea.\r\n")
    skill.write("ovos_skill_tea/more.py", "\ufeffx = 1\r\n")
    assert skill.found() == [f"warning bom {DIALOG}:1", "warning bom @en-US/dialog/brewing.ssml:1"]
    assert checks.check_all(skill.root) == []


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le"])
def test_another_encoding_is_named_and_the_rest_still_checked(skill, encoding):
    skill.write(GERMAN, ("Tee\n" if "16" in encoding else "Grün\n").encode(encoding))
    skill.append("@en-US/brew.intent", "a|b\n")
    assert skill.found() == [
        f"error encoding {GERMAN}:1",
        "error intent-template @en-US/brew.intent:2",
    ]
    assert "as UTF-8" in skill.findings()[0].message


@pytest.mark.parametrize("name", ["en-us", "en_US", "en"])
def test_the_baseline_is_found_in_any_spelling(skill, name):
    skill.path("@en-US").rename(skill.path(f"@{name}"))
    skill.promise("en-US", "de-de")
    assert skill.found() == []
    skill.path(GERMAN).unlink()
    assert skill.found() == [f"error missing-translation {GERMAN}:1"]


@pytest.mark.parametrize("folder", ["@de-DE", "@de-DE/dialogs/a/b", "ovos_skill_tea/dialog/de-DE"])
def test_a_resource_is_found_in_any_folder(skill, folder):
    skill.promise("en-US", "de-DE")
    skill.write("MANIFEST.in", "graft ovos_skill_tea\n")
    skill.path(GERMAN).unlink()
    skill.write(f"{folder}/brewing.dialog", "{kind} Tee\n")
    assert skill.found() == []


def test_litter_and_sounds_are_neither_read_nor_missed(skill):
    skill.promise("en-US", "de-DE")
    for name in (".DS_Store", "._a.dialog", "a.dialog~", "a.dialog.bak", "ding.wav"):
        skill.write(f"@en-US/{name}", b"\xff\x00(")
    skill.write("@.DS_Store", b"\xff")
    assert skill.found() == []


def test_an_incomplete_translation_is_an_error_only_once_promised(skill):
    skill.path(GERMAN).unlink()
    assert skill.found() == [f"warning missing-translation {GERMAN}:1"]
    skill.promise("en-US", "de-DE")
    assert len(checks.check_locale_contract(skill.root)) == 1
    skill.promise("en-US")
    assert skill.found() == []


@pytest.mark.parametrize(
    "content", [{"locales": []}, {"locales": "en-US"}, [], "{", {"locales": [1]}]
)
def test_a_wrong_supported_json_is_one_problem(skill, content):
    skill.write("@supported.json", content)
    skill.path(GERMAN).unlink()
    assert skill.found() == [
        "error supported @supported.json:1",
        f"warning missing-translation {GERMAN}:1",
    ]


def test_a_promised_language_needs_a_folder(skill):
    skill.promise("en-US", "it-IT")
    assert skill.found() == ["error supported @supported.json:4"]


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("a.dialog", "Hi\nHello {oops\n", "error dialog-template :2"),
        ("a.dialog", "Hi {}", "error dialog-template :1"),
        ("a.dialog", "Hi :)", "error dialog-template :1"),
        ("a.dialog", "", "error empty-resource :1"),
        ("a.intent", "# later\n", "error empty-resource :1"),
        ("a.voc", "", "warning empty-resource :1"),
        ("a.voc", "# c\n\n(tea", "error vocab-template :3"),
        ("a.voc", "tea|chai", "error vocab-template :1"),
        ("a.entity", "tea|chai", "error vocab-template :1"),
        ("a.rx", "(?P<kind>.*", "error regex :1"),
        ("a.json", '{\n"a": }', "error syntax :2"),
        ("a.json", "[" * 100_000, "error syntax :1"),
        ("skill.json", "[]", "error skill-json :1"),
        ("a.table", "now|right now, at once", "error table-alias :1"),
        ("a.table", "now|sasa", "error table-alias :1"),
        ("a.intent", "{kind}", "error intent-template :1"),
        ("a.intent", "brew {a} [x] {b}", "error intent-template :1"),
        ("a.intent", "brew <gone>", "error intent-template :1"),
        ("a.intent", " ".join(f"[w{n}]" for n in range(12)), "error intent-template :1"),
        ("a.intent", " ".join(f"[w{n}]" for n in range(13)), "error intent-template :1"),
        ("a.intent", f"go {MANY}", "error limit :1"),
        ("a.intent", "go" + " [on]" * 25, "error limit :1"),
        ("a.intent", "(" + "|".join(f"w{n} (a|b)" for n in range(25)) + ")", "error limit :1"),
        ("a.intent", "(" * 1500 + "a" + ")" * 1500, "error limit :1"),
        ("a.voc", f"go {MANY}", "error limit :1"),
        ("a.dialog", "a\n" * 2_600_000, "error limit :1"),
        ("a.dialog", "{" * 1_000_000, "error limit :1"),
        ("x/brew.intent", "brew {kind}", "warning duplicate-resource :1"),
        ("a.voc", "(hi|bye bye|ciao)\n(garden|yard)", None),
        ("a.dialog", "(Hi|Hello) [there] {{ Name }}, {a} {b:.1f} {c.d}\n{all}", None),
        ("a.table", "# skillkit: literal-alias SASA\nnow|sasa\neleven|11", None),
    ],
    ids=lambda value: str(value)[:24],
)
def test_one_file(skill, name, text, found):
    skill.promise("en-US")
    skill.write(f"@en-US/{name}", text)
    assert skill.found() == ([found.replace(" :", f" @en-US/{name}:")] if found else [])


def test_a_huge_vocabulary_is_counted_in_the_intent_that_uses_it(skill):
    skill.promise("en-US")
    skill.write("@en-US/v.voc", f"go {MANY}")
    skill.write("@en-US/a.intent", "<v> now")
    assert "33,554,432 combinations" in checks.check_intent_templates(skill.root)[0]


def test_too_many_files_are_refused(skill, monkeypatch):
    monkeypatch.setattr(_subject, "MAX_FILES", 3)
    assert skill.found() == ["error limit ovos_skill_tea/locale:1"]


def test_a_link_to_nowhere_is_named(skill):
    skill.path("@de-DE/a.voc").symlink_to("gone")
    assert skill.found() == ["error unreadable @de-DE/a.voc:1"]


def test_placeholder_sets_must_match_but_not_their_counts(skill):
    skill.promise("en-US", "de-DE")
    skill.write(GERMAN, "{kind} und {kind}\nTee\n")
    assert skill.found() == []
    skill.write(GERMAN, "Tee\n")
    assert skill.found() == [f"error placeholders {GERMAN}:1"]


def test_a_translated_placeholder_is_an_error_even_unpromised(skill):
    skill.write(GERMAN, "Tee\n{sorte} Tee\n")
    assert skill.found() == [f"error unknown-placeholder {GERMAN}:2"]


def test_french_and_its_regions_are_exempt_from_placeholder_parity(skill, run):
    skill.path("@de-DE").rename(skill.path("@fr-FR"))
    skill.write("@fr-FR/dialog/brewing.dialog", "Du thé.\n")
    skill.promise("en-US", "fr-FR")
    skill.write("@regional.json", {"version": 1, "locales": {"fr-CA": {"source": "fr-FR"}}})
    assert run("locales", skill.root, "--write").status == 0
    assert skill.found() == []


def test_technical_metadata_must_agree(skill):
    skill.promise("en-US", "de-DE")
    skill.write("@en-US/skill.json", {"name": "Tea", "skill_id": "tea.test", "icon": "a"})
    skill.write("@de-DE/skill.json", {"name": "Tee", "skill_id": "tee.test"})
    assert skill.found() == ["error skill-json @de-DE/skill.json:3"]


def test_a_folder_that_is_no_language(skill):
    skill.path("@de-DE").rename(skill.path("@german"))
    assert skill.found() == ["warning locale-name @german:1"]


@pytest.mark.parametrize(
    ("alias", "suspect"),
    [("a、b", True), ("at once at once", True), ("今今", True), ("11", False), ("banana", False)],
)
def test_collapsed_alias(alias, suspect):
    assert (checks.collapsed_alias(alias) is not None) is suspect


@pytest.mark.parametrize(
    ("plain", "twin", "fault"),
    [
        ("Hi, {a}!", '<speak>hi <break time="1s"/> <emphasis>{a}</emphasis></speak>', None),
        (
            "Dr World Health",
            '<sub alias="doctor">Dr</sub> <sub alias="world health">WH</sub>',
            None,
        ),
        ("你好世界", "你好<break/>世界", None),
        ("Hi {a}", '<lang xml:lang="fr-FR">Hi</lang> <sub alias="{a}">x</sub>', None),
        ("Hi <break/>", None, "move the SSML tags to a.ssml"),
        (None, "Hi", "no a.dialog beside it"),
        ("Hi\nHo", "Hi", "has 1 line"),
        ("Hi", "<p>Hi", "well-formed"),
        ("Hi", '<prosody pitch="high">Hi</prosody>', "pitch"),
        ("Hi {a}", "Hi {b}", "placeholders differ"),
        ("(Hi|Ho)", "Hi", "cannot use (a|b)"),
        ("Hi", "Bye", "wording strays"),
        ("Привет", "Пока", "wording strays"),
        ("Hi", "<s>" * 1200 + "Hi" + "</s>" * 1200, "deep"),
        ("Hi", '<!DOCTYPE a [<!ENTITY e "Hi">]><speak>&e;</speak>', "DOCTYPE"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_speech_markup(skill, plain, twin, fault):
    skill.promise("en-US")
    for suffix, text in ((".dialog", plain), (".ssml", twin)):
        if text:
            skill.write(f"@en-US/a{suffix}", text)
    problems = checks.check_all(skill.root)
    assert problems == checks.check_ssml(skill.root)
    assert [fault in problem for problem in problems] == ([True] if fault else [])
