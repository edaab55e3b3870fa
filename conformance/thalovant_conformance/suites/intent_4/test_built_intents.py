"""Keyword intents made without the builder's usual calls, and slots of every type."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.defining_skill import DefiningSkill
from thalovant_conformance.drivers.base.topics import off_spec
from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.dialects.registrations import KEYWORD, TEMPLATE, TOPICS

clause = pytest.mark.clause
pytestmark = [pytest.mark.needs("ovos-workshop"), pytest.mark.one_session("No turn is taken.")]

WORDS = ("feed", "zebra", "gently", "now", "hay", "oats", "here", "there", "never", "not")
ROLES = {
    "required": ["feed", "zebra"],
    "optional": ["gently", "now"],
    "one_of": [["hay", "oats"], ["here", "there"]],
    "excluded": ["never", "not"],
}


def sent(trace, method):
    if not (messages := trace.all(TOPICS[method])):
        probes.guard(TOPICS[method], "the skill registers on the older topics only")
    return messages[0].data


@pytest.fixture
def skill(bench):
    """A skill that is seen to register in the spec's dialect."""
    skill = DefiningSkill(bench, {f"{word}.voc": word for word in WORDS})
    sent(skill.keyword("control", "feed"), KEYWORD)
    return skill


def from_bare_names():
    from ovos_workshop.intents import Intent

    return Intent("go", ROLES["required"], ROLES["one_of"], ROLES["optional"], ROLES["excluded"])


def by_role(payload, read):
    def each(entries):
        return sorted(each(entry) if isinstance(entry, list) else read(entry) for entry in entries)

    return {role: each(payload[role]) for role in ROLES}


@clause("INTENT-4/5.2/keyword-payload-shape")
def test_intent_made_from_bare_names_is_sent_with_each_in_its_role(bench, skill):
    intent = call(from_bare_names)

    trace = bench.do(lambda: skill.shell.register_intent(intent, print))

    payload = trace.some(TOPICS[KEYWORD])[0].data
    assert by_role(payload, lambda words: " ".join(words["samples"])) == ROLES


@clause("INTENT-4/3.2/skill-names-target-in-payload")
def test_skills_that_inherit_one_built_intent_each_name_themselves(bench):
    from ovos_workshop.intents import IntentBuilder

    inherited = call(IntentBuilder("go").require("feed").build)

    for skill_id in ("first.test", "second.test"):
        shell = DefiningSkill(bench, {"feed.voc": "feed"}, skill_id).shell
        trace = bench.do(lambda shell=shell: shell.register_intent(inherited, print))

        # The older message is the registration where it has no twin on the spec's topic.
        registrations = trace.all(TOPICS[KEYWORD]) or trace.all(off_spec("register_intent"))
        assert [message.data.get("skill_id") for message in registrations] == [skill_id]


def own_payload():
    """What a skill that sends its own registration gets from its intent."""
    intent = from_bare_names()
    if not hasattr(intent, "to_keyword_payload"):
        probes.guard("function:to_keyword_payload", "an intent does not make its own payload")
    samples = {word: [word, f"{word} too"] for word in WORDS}
    return call(intent.to_keyword_payload, "zoo.test", "en-US", samples)


@clause("INTENT-4/5.2/keyword-payload-shape", "INTENT-4/5.1/descriptor-shape")
@pytest.mark.usefixtures("skill")
def test_intents_own_payload_has_each_vocabulary_in_its_role():
    payload = own_payload()

    assert by_role(payload, lambda words: words.get("name")) == ROLES
    assert by_role(payload, lambda words: words.get("samples", [""])[0]) == ROLES


@clause("INTENT-4/3.2/intent-identity-fields")
@pytest.mark.usefixtures("skill")
def test_intents_own_payload_says_whose_it_is():
    payload = own_payload()

    found = [payload.get(field) for field in ("skill_id", "intent_name", "lang")]

    assert found == ["zoo.test", "go", "en-US"]


@clause("INTENT-4/6.1/slot-types-derived-from-samples")
def test_slot_of_each_type_and_line_is_declared(bench):
    types = ("number", "duration", "date", "color", "language", "location", "timezone")
    lines = [f"go {{{kind}:a_{n}}} or {{{kind}:b{n}}}" for n, kind in enumerate(types)]
    skill = DefiningSkill(bench, {"go.intent": "\n".join(["eat {fruit:snack}", *lines])})

    declared = sent(skill.template("go"), TEMPLATE).get("slot_types")

    if not declared:
        probes.guard("slot_types", "the skill sends no slot_types")
    assert declared == {f"{name}{n}": kind for n, kind in enumerate(types) for name in ("a_", "b")}
