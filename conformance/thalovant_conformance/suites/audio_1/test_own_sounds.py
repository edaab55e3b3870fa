"""The sounds that the listener and the orchestrator ask for by themselves."""

from importlib import resources

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer, cancelling
from thalovant_conformance.drivers.components.audio import FINISHED
from thalovant_conformance.drivers.components.listener import WAKE_WORD, Listener
from thalovant_conformance.drivers.dialects.spellings import signals

pytestmark = [
    pytest.mark.one_session("A sound's source does not depend on the session."),
    pytest.mark.any_spelling("A skill's request judges the topic."),
]

SOUND = "snd/start_listening.wav"


def assert_one_source(trace):
    requests = signals(trace, "ovos.audio.play_sound")
    if not requests:
        probes.guard("feature:own-sounds", "this component asks for no sound here")
    assert [len({"uri", "audio"} & set(each.data)) for each in requests] == [1] * len(requests)


@pytest.mark.clause("AUDIO-1/4.2/play-sound-has-one-source")
def test_sound_of_a_wake_word_has_one_source(bench):
    listener = Listener(bench)
    listener.add_wake_word(WAKE_WORD, sound=SOUND)

    assert_one_source(listener.hear(WAKE_WORD))


@pytest.mark.clause("AUDIO-1/4.2/play-sound-has-one-source")
def test_sound_of_a_request_to_listen_has_one_source(bench):
    bench.configure({"confirm_listening": True, "sounds": {"start_listening": SOUND}})
    listener = Listener(bench)
    bench.start()

    assert_one_source(listener.ask("ovos.mic.listen"))


@pytest.mark.clause("AUDIO-1/4.2/play-sound-has-one-source")
def test_sound_of_an_unmatched_utterance_has_one_source(core):
    core.stage()

    assert_one_source(core.say("hello"))


@pytest.mark.clause("AUDIO-1/4.2/play-sound-has-one-source")
def test_sound_of_a_cancelled_utterance_has_one_source(core):
    ScriptedTransformer(core, "utterance", adds=cancelling())

    assert_one_source(core.say("hello"))


@pytest.mark.clause("AUDIO-1/4.2/play-sound-has-one-source")
def test_sound_at_the_end_of_a_free_recording_has_one_source(bench):
    bench.configure({"listener": {"save_path": str(bench.folder)}})
    listener = Listener(bench)
    listener.hear("chatter")
    bench.emit("recognizer_loop:state.set", {"state": "recording"})

    assert_one_source(listener.ask("recognizer_loop:record_stop"))


@pytest.mark.clause("AUDIO-1/4.2/instant-sound-plays-at-once")
def test_sound_that_the_service_ships_is_played(audio):
    if not resources.files("ovos_audio").joinpath("res", SOUND).is_file():
        probes.guard("feature:shipped-sounds", "this ovos-audio ships no such sound")

    audio.ask("ovos.audio.play_sound", {"uri": SOUND})

    audio.play_out().one(FINISHED)
