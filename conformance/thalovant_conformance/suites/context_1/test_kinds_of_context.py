"""What looks like an entry, but lies elsewhere in the message."""

import pytest

from thalovant_conformance.drivers.components.engines import dispatch_topic
from thalovant_conformance.drivers.components.intent_context import entry, need_context_support


@pytest.mark.clause("CONTEXT-1/1.1/contexts-not-conflated")
@pytest.mark.needs("session:intent_context")
@pytest.mark.one_session("each question has its own entries, which `default` would merge")
def test_key_in_the_messages_context_opens_no_gate(engine):
    need_context_support(engine.plugin)
    said, person = "feed my zebra", {"person": entry()}
    intent = engine.teach(said, requires_context=[{"key": "person", "scope": "shared"}])

    misplaced = engine.ask(said, context={**person, "intent_context": person})

    assert dispatch_topic(misplaced) != intent.topic
    assert dispatch_topic(engine.ask(said, intent_context=person)) == intent.topic
