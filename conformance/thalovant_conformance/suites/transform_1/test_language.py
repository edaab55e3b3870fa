"""The `lang` parameter, on the utterance chain. A `lang` key in the context is not that."""

import pytest

pytestmark = pytest.mark.one_session("The parameter comes from the payload.")


def watch_message(utterances):
    """The topic on which the next stage notes the entry message's data."""
    core = utterances.core
    core.stage(lambda _, __, message: core.note("@entry", message.data))
    utterances.stage.answer = None
    return "@entry"


@pytest.mark.clause("TRANSFORM-1/3.0/lang-passed-from-data")
def test_chain_starts_with_the_messages_lang(utterances):
    member = utterances.add()

    assert utterances.run(data={"lang": "pt-PT"}).one(member.asked).data["lang"] == "pt-PT"


@pytest.mark.clause("TRANSFORM-1/3.0/lang-never-synthesized")
def test_message_without_lang_gives_none(utterances):
    member = utterances.add()
    entry = utterances.core.utterance("x", stt_lang="en-US", context={"detected_lang": "en-US"})
    del entry.data["lang"]

    assert utterances.core.say(entry).one(member.asked).data["lang"] is None


@pytest.mark.clause("TRANSFORM-1/3.0/lang-threaded")
def test_each_member_gets_its_predecessors_lang(utterances):
    first, second, third = (utterances.add() for _ in range(3))
    first.relabel, second.relabel = (lambda _: "de-DE"), (lambda _: None)

    trace = utterances.run()

    assert [trace.one(member.asked).data["lang"] for member in (second, third)] == ["de-DE", None]


@pytest.mark.clause("TRANSFORM-1/3.0/lang-written-back")
def test_final_lang_is_written_to_the_message(utterances):
    entry = watch_message(utterances)
    utterances.add().relabel = lambda _: "de-DE"

    assert utterances.run().one(entry).data["lang"] == "de-DE"


@pytest.mark.clause("TRANSFORM-1/3.0/lang-cleared-when-none")
def test_final_none_removes_the_messages_lang(utterances):
    entry = watch_message(utterances)
    utterances.add().relabel = lambda _: None

    assert "lang" not in utterances.run().one(entry).data
