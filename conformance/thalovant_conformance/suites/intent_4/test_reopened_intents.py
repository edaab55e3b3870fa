"""Keyword intents that a skill builds with every option, or reads back from a registration."""

import pytest
from ovos_bus_client.message import Message

from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.dialects.registrations import KEYWORD, TOPICS
from thalovant_conformance.suites.intent_4.test_built_intents import (
    ROLES,
    by_role,
    from_bare_names,
    own_payload,
    skill,
)

__all__ = ["skill"]

pytestmark = [
    pytest.mark.clause("INTENT-4/5.2/keyword-payload-shape"),
    pytest.mark.needs("ovos-workshop", "module:ovos_spec_tools.intent"),
    pytest.mark.one_session("No turn is taken."),
]


def registered(bench, skill, intent):
    """The skill is known to speak the spec's dialect, so silence is a failure and no skip."""
    trace = bench.do(lambda: skill.shell.register_intent(intent, print))
    payload = trace.some(TOPICS[KEYWORD])[0].data
    return payload["intent_name"], by_role(payload, lambda words: " ".join(words["samples"]))


@pytest.mark.parametrize("dialect", ["spec", "older"])
def test_intent_read_back_from_a_message_is_sent_with_each_in_its_role(bench, skill, dialect):
    from ovos_spec_tools import open_intent_envelope

    data = own_payload() if dialect == "spec" else vars(from_bare_names())

    intent = call(open_intent_envelope, Message("a.b", data))

    assert registered(bench, skill, intent) == ("go", ROLES)


def test_intent_built_with_every_option_is_sent_with_each_in_its_role(bench, skill):
    from ovos_spec_tools import IntentBuilder

    builder = IntentBuilder("go").require("feed", "verb").require("zebra")
    builder.require("gently", optional=True).optionally("now", "when")
    builder.one_of("hay", "oats").one_of("here", "there").exclude("never").exclude("not")

    assert registered(bench, skill, call(builder.build)) == ("go", ROLES)
