"""The language that the utterance chain is given, where upstream's plugins look for it."""

import pytest

pytestmark = pytest.mark.one_session("The payload is read alike for each id.")


@pytest.mark.clause("TRANSFORM-1/3.0/lang-passed-from-data")
def test_chain_is_told_the_payloads_language_in_either_place(utterances):
    utterances.core.configure({"secondary_langs": ["pt-PT", "de-DE"]})
    member = utterances.add()

    for context in ({}, {"lang": "de-DE"}):
        call = utterances.core.say("x", data={"lang": "pt-PT"}, context=context).one(member.asked)

        told = call.data["lang"] if "lang" in call.data else call.context["lang"]
        assert str(told).lower() == "pt-pt"
