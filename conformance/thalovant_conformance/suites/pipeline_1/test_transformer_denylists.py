from dataclasses import replace

import pytest

CHAINS = ("audio", "utterance", "metadata", "intent", "dialog", "tts")
FIELDS = [f"blacklisted_{chain}_transformers" for chain in CHAINS]


@pytest.mark.clause("PIPELINE-1/5.5/transformer-denylists-reimposed-on-updated-session")
@pytest.mark.needs("session:blacklisted_utterance_transformers")
@pytest.mark.parametrize("edit", [["swapped"], []], ids=["replaced", "emptied"])
def test_plugin_cannot_loosen_a_transformer_denylist(core, claim, edit):
    core.stage(replace(claim, session_edits=dict.fromkeys(FIELDS, edit)))
    inbound = {field: [f"denied-{number}"] for number, field in enumerate(FIELDS)}

    trace = core.say("hello", **inbound)

    for message in (trace.one(claim.topic), trace.end):
        assert {field: message.session.get(field) for field in FIELDS} == inbound
