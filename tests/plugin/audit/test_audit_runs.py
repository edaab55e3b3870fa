"""The audit as its users run it."""

import json

import pytest

LAMP = {
    "lamp/__init__.py": """
        from pathlib import Path
        from ovos_workshop.decorators import intent_handler
        from ovos_workshop.skills import OVOSSkill

        class Skill(OVOSSkill):
            def initialize(self):
                with open(Path(__file__).parents[1] / "boots", "a") as boots:
                    print(self.lang, file=boots)
                if self.lang == "fr-FR":
                    raise KeyError("no French bulb")
                self.booted_in = self.lang

            def shutdown(self):
                if getattr(self, "booted_in", None) == "de-DE":
                    raise OSError("stuck switch")

            @intent_handler("on.intent")
            def on(self, message):
                raise AssertionError("rows are matched, not run")

            @intent_handler("paint.intent")
            def paint(self, message):
                raise AssertionError("rows are matched, not run")
    """,
    "lamp/locale/en-US/on.intent": "# a comment\n(turn|switch) the lamp on\nopen the {thing} now\n",
    "lamp/locale/en-US/thing.entity": "blind\n",
    "lamp/locale/en-US/paint.intent": "make the lamp {colour}\n",
    "lamp/locale/en-US/colour.entity": "red\ngreen\n",
    "lamp/locale/en-US/forgotten.intent": "dim the lamp\nbroken (line\n",
    "lamp/locale/de-de/on.intent": "lampe an\n",
    "lamp/locale/fr-FR/on.intent": "allume la lampe\n",
}
BLIND = {
    "blind/__init__.py": """
        from ovos_workshop.decorators import intent_handler
        from ovos_workshop.skills import OVOSSkill

        class Skill(OVOSSkill):
            @intent_handler("open.intent")
            def open(self, message): ...

            @intent_handler("tint.intent", requires_context=["dusk"])
            def tint(self, message): ...
    """,
    "blind/locale/en-US/open.intent": "open the blind now\n",
    "blind/locale/en-US/tint.intent": "turn the {shade} on\n",
    "blind/locale/en-US/shade.entity": "lamp\n",
}
GOLDEN = "test/golden_utterances.jsonl"


def rows(*objects):
    return "".join(f"{json.dumps(one)}\n" for one in objects)


def test_one_run_finds_each_kind_of_fault(checkout, audit, pytester):
    files = {
        GOLDEN: rows(
            {"utterance": "turn the lamp on", "intent_label": "on.intent"},
            {"utterance": "lampe an", "lang": "DE-de", "expected_intent": "lamp.test:on"},
            {"utterance": "make the lamp red", "expected_intent": "on"},
            {"utterance": "light please", "expected_intent": "on", "needs_manual": True},
            {"utterance": "switch the lamp on", "expected_intent": "onn"},
            {"utterance": "no label"},
            {"utterance": "sing a song", "expected_intent": None},
        ),
        "test/negative_utterances_en-US.jsonl": rows({"utterance": "make the lamp explode"}),
        "test/cases/en-US/on.intent.test": "open the door now\n",
        "test/test_intents.yaml": """
            en-us:
              paint.intent:
                - make the lamp green:
                    - colour: green
                - make the lamp blue:
                    - colour: teal
        """,
        "test/test_own.py": "def test_own(): pass",
    }
    checkout("lamp", LAMP | files)

    result = audit("--ovos-audit", "-p", "pytest_randomly")

    failures = {
        "fr-FR-loads": "KeyError: 'no French bulb'",
        "de-DE-shuts_down": "OSError: stuck switch",
        "en-US-forgotten-registered": "registers no forgotten.intent in en-US",
        "en-US-forgotten-broken_line": "forgotten.intent:2: OVOS cannot use 'broken (line'",
        "en-US-on-make_the_lamp_red": f"{GOLDEN}:3: 'make the lamp red' should reach on, but "
        "lamp.test:paint took it (padacioso-",
        "en-US-onn-switch_the_lamp_on": "no such intent in en-US. Did you mean 'on'?",
        "line6-malformed": f'{GOLDEN}:6: no "expected_intent"',
        "en-US-no_match-make_the_lamp_explode": "must match no intent, but lamp.test:paint",
        "en-US-paint-make_the_lamp_blue": "test_intents.yaml:5: 'make the lamp blue' gave "
        "colour='blue', not 'teal'",
    }
    failed = {name: text for name, (outcome, text) in result.items.items() if outcome == "failure"}
    assert failed.keys() == failures.keys()
    for name, words in failures.items():
        assert words in failed[name]
    assert result.items["en-US-on-light_please"][0] == "xfail"
    assert result.items["test_own"][0] == "passed"
    assert (pytester.path / "boots").read_text().split() == ["de-DE", "en-US", "fr-FR"]
    result.stdout.fnmatch_lines(
        [
            "Missed, but marked needs_manual:",
            f"  {GOLDEN}:4: 'light please' should reach on, but nothing matched",
            "  the skill did not load in fr-FR (5)",
            "de-DE: 1/3 (33.3%) template lines, 1/1 (100%) rows; 2 not translated",
            "en-US: 3/4 (75%) template lines, 4/8 (50%) rows, 0/1 (0%) needs_manual rows",
        ]
    )


def test_neighbours_show_who_takes_whose_sentences(checkout, audit):
    checkout("lamp", LAMP | {"test/test_own.py": "import no_such_module"})
    checkout("blind", BLIND, folder=".next-door")

    result = audit(
        "--ovos-audit-only", "--ovos-with=.next-door", "--ovos-lang=en", "-k", "not forg"
    )

    result.assert_outcomes(failed=2, passed=7)
    result.stdout.fnmatch_lines(
        [
            "@blind.test/en-US/tint.intent:1: 'turn the lamp on' should reach tint, but lamp*",
            "  blind.test:open takes 1 from lamp.test:on, such as 'open the blind now'",
            "  lamp.test:on takes 1 from blind.test:tint, such as 'turn the lamp on'",
        ]
    )


def test_known_misses_are_recorded_and_held_strictly(checkout, audit, pytester):
    sentences = ["light please", "lamp up", "let there be light"]
    checkout("lamp", LAMP | {GOLDEN: rows(*({"utterance": s, "intent": "on"} for s in sentences))})
    known = pytester.path / "ovos-known-misses.json"
    german = {"file": "x", "lang": "de-DE", "intent": "on", "text": "licht", "note": "später"}
    known.write_text(json.dumps({"version": 1, "misses": [german]}))

    recorded = audit("--ovos-record-misses", "--ovos-lang=en-US", "-p", "xdist.plugin", "-n1")

    assert recorded.ret == 0
    misses = json.loads(known.read_text(encoding="utf-8"))["misses"]
    assert {m["text"] for m in misses} == {*sentences, "registered", "broken (line", "licht"}
    assert german in misses

    now = ["a new miss", "light please", "lamp up"]
    (pytester.path / GOLDEN).write_text(rows(*({"utterance": s, "intent": "on"} for s in now)))
    (pytester.path / "lamp/locale/en-US/on.intent").write_text("lamp up\n")

    result = audit("--ovos-audit", "--ovos-lang=en-US")

    failed = {name: text for name, (outcome, text) in result.items.items() if outcome == "failure"}
    assert len(failed) == 3
    assert "nothing matched" in failed["en-US-on-a_new_miss"]
    assert "passes now" in failed["en-US-on-lamp_up"]
    assert "no longer has" in failed["stale-en-US-let_there_be_light"]
    assert result.items["en-US-on-light_please"][0] == "xfail"


def test_a_named_file_needs_no_flag_and_cannot_pass_on_a_skill_that_does_not_load(checkout, audit):
    checkout("lamp", LAMP | {"test/cases/fr-FR/on.intent.test": "allume la lampe\nautre\n"})

    result = audit("test/cases/fr-FR/on.intent.test::fr-FR-on-allume_la_lampe")

    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["nothing can be matched in fr-FR*no French bulb*"])


@pytest.mark.parametrize(
    ("argument", "known", "words"),
    [
        ("--ovos-lang=sv", None, "*no 'sv'. Known languages: de-DE, en-US, fr-FR."),
        ("--ovos-with=nobody", None, "*'nobody' is neither a folder nor an installed skill's id*"),
        ("--ovos-samples=0", None, "*at least 1"),
        ("--ovos-record-misses", '{"version": 2}', "*format version 2: upgrade*"),
        ("--ovos-record-misses", '{"version": 1,\n<<<<', "*misses.json:2: not valid JSON*"),
        ("--ovos-record-misses", '{"version": 1, "misses": [{}]}', '*miss 1 needs "file"*'),
    ],
)
def test_a_bad_request_is_refused(checkout, pytester, monkeypatch, argument, known, words):
    checkout("lamp", LAMP | ({"ovos-known-misses.json": known} if known else {}))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")

    result = pytester.runpytest_inprocess("-p", "pytest_thalovant.plugin", "--ovos-audit", argument)

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([words])
    assert not known or (pytester.path / "ovos-known-misses.json").read_text() == known


def test_an_unrelated_run_imports_none_of_it(audit, pytester):
    pytester.makepyfile("""
        import sys
        def test_imports():
            loaded = ("ovos", "pytest_thalovant._audit.")
            assert [name for name in sys.modules if name.startswith(loaded)] == []
    """)
    audit().assert_outcomes(passed=1)


def test_coverage_is_merged_across_workers(checkout, audit):
    files = {
        "greeter/__init__.py": """
            from ovos_workshop.decorators import intent_handler
            from ovos_workshop.skills import OVOSSkill

            class Skill(OVOSSkill):
                @intent_handler("hello.intent")
                def hello(self, message):
                    self.speak_dialog("hello", {"name": self.dialog_renderer.render("friend")})

                @intent_handler("bye.intent")
                def bye(self, message):
                    self.speak_dialog("bye")
        """,
        "test/test_english.py": """
            def test_hello(voice):
                assert voice.say("hello you").dialogs == ["hello"]
                assert voice.match("bye you").intent == "bye"
        """,
        "test/test_german.py": """
            import pytest
            @pytest.mark.ovos(langs=["de-DE"])
            def test_bye(voice):
                assert voice.say("bye you").dialogs == ["bye"]
        """,
    }
    for lang in ("en-US", "de-DE", "fr-FR"):
        for name in ("hello.intent", "bye.intent", "hello.dialog", "bye.dialog", "friend.dialog"):
            files[f"greeter/locale/{lang}/{name}"] = f"{name.partition('.')[0]} you\n"
    checkout("greeter", files)

    result = audit("--ovos-cov-fail-under=50.1", "-p", "xdist.plugin", "-n2", "--dist=loadfile")

    result.assert_outcomes(passed=2)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(
        [
            "greeter.test de-DE: 1/2 (50%) intents, 1/3 (33.3%) dialogs",
            "  intents not reached: hello",
            "  dialogs not reached: friend, hello",
            "greeter.test en-US: 1/2 (50%) intents, 2/3 (66.6%) dialogs",
            "  intents not reached: bye",
            "  dialogs not reached: bye",
            "greeter.test, not counted: fr-FR",
            "total: 5/10 (50%)",
            "FAILED: less than the required 50.1%",
        ],
        consecutive=True,
    )


@pytest.mark.parametrize(("floor", "status"), [(0, 0), (1, 1)])
def test_a_skill_that_no_test_loads_is_not_covered(checkout, audit, floor, status):
    checkout("lamp", LAMP | {"test/test_own.py": "def test_own(): pass"})

    result = audit(f"--ovos-cov-fail-under={floor}")

    assert result.ret == status
    result.stdout.fnmatch_lines(["total: 0/5 (0%)"])
