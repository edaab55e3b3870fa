"""`--ovos-spec`."""

import re
from pathlib import Path

from pytest_thalovant._watching.rules import RULES
from thalovant_conformance.judging import catalogue

HERE = Path(__file__).parent
CLAUSES = [rule.clause for rule in RULES]


def test_each_rule_cites_a_clause_that_stands():
    clauses = catalogue.load().clauses
    assert len(set(CLAUSES)) == len(CLAUSES) >= 20
    assert [name for name in CLAUSES if name not in clauses or clauses[name].exemption] == []
    assert {clauses[name].role for name in CLAUSES} <= {"skill", "gui-producer", "any"}


def test_the_manual_lists_the_rules():
    manual = (HERE.parents[2] / "docs/audit.md").read_text(encoding="utf-8")
    assert set(re.findall(r"\| `([A-Z-]+-\d/[^`]+)`", manual)) == set(CLAUSES)


def test_each_rule_trips_on_its_offender_alone(audit, pytester):
    pytester.makepyfile(test_cases=(HERE / "spec_cases.py").read_text(encoding="utf-8"))
    locale = pytester.path / "locale/en-US"
    locale.mkdir(parents=True)
    for name in ("stop.intent", "halt.intent", "value.dialog"):
        (locale / name).write_text("it is {value}\n")

    result = audit("--ovos-spec=error")

    for clause in [*CLAUSES, "ovos-pydantic-models"]:
        outcome, text = result.items[f"test_case[{clause}-offends]"]
        assert (clause, outcome) == (clause, "failure")
        assert re.search(rf"{re.escape(clause)}: case.test sent '.+' \(test_cases.py:\d+\)", text)
        assert result.items[f"test_case[{clause}-sound]"] == ("passed", "")


def test_a_warning_fails_nothing_and_sets_the_framework_apart(checkout, audit):
    files = {
        "loud/__init__.py": """
            from ovos_bus_client.message import Message
            from ovos_workshop.decorators import intent_handler
            from ovos_workshop.skills import OVOSSkill

            class Skill(OVOSSkill):
                @intent_handler("shout.intent")
                def shout(self):
                    self.gui.show_text("hey")
                    self.bus.emit(Message("loud.shouted", {}, {"skill_id": self.skill_id}))

                def can_stop(self, message):
                    return "maybe"
        """,
        "loud/locale/en-US/shout.intent": "shout it\n",
        "test/test_loud.py": """
            from ovos_bus_client.message import Message

            def test_shout(voice):
                voice.bus.emit(Message("the.test..itself"))
                assert voice.say("shout it").matched
                voice.say("stop")
        """,
    }
    checkout("loud", files)

    result = audit("--ovos-spec", "-o", "ovos_spec_ignore=GUI-1/3.* no.such.topic")

    assert result.ret == 0
    result.stdout.no_fnmatch_line("*idle-is-never-null*")
    result.stdout.fnmatch_lines(
        [
            "MSG-1/4.1/set-session-*: loud.test sent 'loud.shouted' (loud/__init__.py:9): *",
            "    in test/test_loud.py::test_shout",
            "STOP-1/4.2/pong-payload: loud.test sent '*stop.pong': can_handle is 'maybe'*",
            "By the framework*",
            "  GUI-1/8.1/carry-interaction-session: gui.page.show, gui.value.set",
            "violations by skills: 2, in * messages",
        ]
    )
