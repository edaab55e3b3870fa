"""What a member returns beside its artifact, on its way to the next member and the next stage."""

import pytest

from thalovant_conformance.drivers.actors.transformer import (
    SHARED_RUNNERS,
    ScriptedTransformer,
    cancelling,
)
from thalovant_conformance.drivers.components.audio import FINISHED, AudioOutput, sounds
from thalovant_conformance.drivers.components.listener import WAKE_WORD, Listener

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("A runner hands on without reading the session.")

JOKER = "skill-ovos-icanhazdadjokes.openvoiceos"


def only(*kinds):
    return pytest.mark.parametrize("chain", kinds, indirect=True)


with_context = only("audio", "utterance", "metadata", "dialog", "tts")


def adding(member, keys):
    """Let an editor put `keys` into the context that it returns."""
    edit = member.answer

    def answer(*given):
        result = edit(*given)
        return result | keys if member.chain == "metadata" else (result[0], result[1] | keys)

    member.answer = answer


def speak_as(bench, audio, skill_id):
    request = audio.message("ovos.utterance.speak", {"utterance": "hello"})
    request.data["meta"] = {"skill": skill_id}
    request.context["skill_id"] = skill_id
    return bench.emit(request)


@clause("TRANSFORM-1/1/last-output-goes-on")
@with_context
def test_next_stage_gets_the_keys_of_the_last_output(chain):
    chain.add(adds={"mood": "calm"})
    chain.add(adds={"mood": "merry", "detail": {"depth": 1}})

    context = chain.next_stage(chain.run()).context

    assert (context["mood"], context["detail"]) == ("merry", {"depth": 1})


@clause("TRANSFORM-1/1/last-output-goes-on")
def test_output_goes_on_while_everything_is_logged(chain):
    chain.editor("a")
    chain.editor("b")
    chain.bench.log_everything()

    assert chain.result(chain.run()) == "x a b"


@clause("TRANSFORM-1/1/last-output-goes-on")
@with_context
def test_output_that_says_it_cancels_nothing_goes_on(chain):
    adding(chain.editor("a"), {"canceled": False})
    chain.editor("b")

    assert chain.result(chain.run()) == "x a b"


@clause("TRANSFORM-1/1/every-transformer-runs")
@with_context
def test_member_behind_one_that_gave_a_reason_or_a_name_alone_runs(chain):
    members = [chain.add(adds={key: "other"}) for key in ("cancel_reason", "cancel_by")]
    members.append(chain.add())

    assert chain.ran(chain.run()) == members


@clause("TRANSFORM-1/1/every-transformer-runs")
@with_context
def test_member_behind_one_with_a_part_missing_or_too_many_runs(chain):
    broken, later = chain.add(), chain.add()

    for rest in ((), (None,), (1, 2, 3)):
        broken.answer = lambda artifact, *_, rest=rest: (artifact, *rest)
        chain.run().one(later.asked)


@clause("TRANSFORM-1/7/bad-shape-passes-input-on")
@pytest.mark.needs(SHARED_RUNNERS)
def test_candidates_that_come_with_no_context_are_dropped(utterances):
    utterances.editor("a")
    broken = utterances.add()
    utterances.editor("c")

    for context in (None, "text", []):
        broken.answer = lambda *_, context=context: (["rewritten"], context)
        assert utterances.result(utterances.run()) == "x a c", f"with the context {context!r}"


@clause("TRANSFORM-1/8.1/cancel-by-stamped", "TRANSFORM-1/8.1/cancel-by-not-spoofable")
@only("audio", "dialog", "tts")
@pytest.mark.needs(SHARED_RUNNERS)
def test_runner_outside_the_core_names_the_canceller(chain):
    innocent = chain.add()
    member = chain.add(adds={**cancelling(), "cancel_by": innocent.id})

    assert chain.next_stage(chain.run()).context["cancel_by"] == member.id


@clause("TRANSFORM-1/8.1/reason-not-rewritten")
@only("audio", "dialog", "tts")
def test_runner_outside_the_core_keeps_the_reason(chain):
    chain.add(adds=cancelling(" My Odd-Reason "))

    assert chain.next_stage(chain.run()).context["cancel_reason"] == " My Odd-Reason "


@clause("TRANSFORM-1/3.1/audio-chain-input")
def test_what_an_audio_transformer_hears_along_the_way_is_bytes(bench):
    listener, member = Listener(bench), ScriptedTransformer(bench, "audio")
    bench.start()

    def hear(chunk):
        bench.note("@fed", {"is_bytes": isinstance(chunk, bytes | bytearray)})
        return chunk

    for hook in ("on_audio", "on_hotword", "on_speech", "on_speech_end"):
        setattr(member.plugin, hook, hear)

    trace = listener.hear("chatter", WAKE_WORD)

    trace.some(member.asked)
    trace.none("@fed", is_bytes=False)


@clause("TRANSFORM-1/3.5/dialog-chain-input")
@pytest.mark.any_spelling("The plain speech judges the topic.")
def test_dialog_chain_gets_the_speech_of_skills_that_the_deployer_does_not_exempt(bench):
    audio, member = AudioOutput(bench), ScriptedTransformer(bench, "dialog")
    bench.configure({"dialog_transformers": {"blacklisted_skills": ["exempt.test"]}})

    for skill_id in ("other.test", JOKER):
        speak_as(bench, audio, skill_id).one(member.asked, dialog="hello")


@clause("AUDIO-1/3/speak-is-rendered-locally")
@pytest.mark.any_spelling("The plain speech judges the topic.")
def test_speech_of_an_exempt_skill_is_played(bench):
    audio = AudioOutput(bench)
    ScriptedTransformer(bench, "dialog")
    bench.configure({"dialog_transformers": {"blacklisted_skills": ["exempt.test"]}})
    relayed = audio.message("ovos.utterance.speak", {"utterance": "relayed"})
    relayed.data["meta"] = {"skill": "other.test"}
    relayed.context["skill_id"] = "exempt.test"

    speak_as(bench, audio, "exempt.test")
    bench.emit(relayed)

    assert sounds(audio.play_out(), FINISHED) == ["hello", "relayed"]
