"""The queue, instant sounds, and stopping."""

import time
from base64 import b64encode

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.components.audio import (
    CUT,
    FINISHED,
    LAUNCHED,
    PLAYING,
    AudioOutput,
    sounds,
    wav,
)
from thalovant_conformance.drivers.dialects.spellings import signal, signals

INSTANT = "ovos.audio.play_sound"
ENDED = "ovos.audio.output.ended"

each_source = pytest.mark.parametrize("source", ["uri", "inline"])
each_stop = pytest.mark.parametrize("stop", ["ovos.audio.stop", "ovos.stop"], ids=["audio", "all"])


def payload(audio, source, label):
    if source == "uri":
        return {"uri": audio.file(label)}
    return {"audio": b64encode(wav(label)).decode()}


@pytest.mark.clause("AUDIO-1/4.0/container-overrides-mime")
def test_wrong_or_missing_mime_changes_nothing(audio):
    audio.queue("mislabelled", {"mime": "audio/mpeg"})
    audio.queue("unlabelled")

    played = audio.play_out().all(FINISHED, suffix=".wav")

    assert [note.data["sound"] for note in played] == ["mislabelled", "unlabelled"]


@pytest.mark.clause(
    "AUDIO-1/4.1/only-served-sessions-are-queued",
    "AUDIO-1/4.1/colocated-serves-default-only",
    "AUDIO-1/4.1/colocated-never-plays-named-sessions",
)
def test_named_sessions_stay_out_of_the_local_queue(audio):
    audio.speak("far speech", session_id="satellite")
    audio.queue("far sound", session_id="satellite")
    audio.speak("almost speech", session_id="default-2")
    audio.speak("near speech")
    audio.queue("near sound")

    assert sounds(audio.play_out()) == ["near speech", "near sound"]


@pytest.mark.clause("AUDIO-1/4.1/queue-is-fifo")
def test_speech_and_sounds_play_in_the_order_queued(audio):
    audio.speak("one")
    audio.speak("two")
    audio.queue("three")
    audio.speak("four")

    assert sounds(audio.play_out()) == ["one", "two", "three", "four"]


@pytest.mark.clause("AUDIO-1/4.1/queue-is-sequential")
def test_each_item_finishes_before_the_next_starts(audio):
    audio.speak("one")
    audio.queue("two")
    audio.speak("three")

    events = [note.topic for note in audio.play_out().all("@speaker.*")]

    assert events == [PLAYING, FINISHED] * 3


@pytest.mark.clause("AUDIO-1/4.1/queued-sounds-are-supported")
@each_source
def test_queued_sound_is_played(audio, source):
    audio.ask_verbatim("ovos.audio.queue", payload(audio, source, "chime"))

    assert sounds(audio.play_out(), FINISHED) == ["chime"]


@pytest.mark.clause("AUDIO-1/4.1/queued-sound-listen")
def test_queued_sound_can_reopen_the_microphone(audio):
    audio.queue("plain", {"listen": False})
    assert not signals(audio.play_out(), "ovos.mic.listen")

    audio.queue("chime", {"listen": True})

    trace = audio.play_out()
    trace.in_order(trace.one(FINISHED, sound="chime"), signal(trace, "ovos.mic.listen"))


@pytest.mark.clause("AUDIO-1/4.2/instant-sound-plays-at-once")
@each_source
def test_instant_sound_does_not_wait_for_the_queue(audio, source):
    audio.speak("long story")

    audio.ask_verbatim(INSTANT, payload(audio, source, "ding"))

    trace = audio.play_out()
    trace.before(trace.one(FINISHED, sound="long story")).some(PLAYING, sound="ding")


@pytest.mark.clause("AUDIO-1/4.2/instant-sound-leaves-queue-running")
def test_instant_sound_plays_over_the_queue(bench, audio):
    audio.speak("one")
    audio.speak("two")
    bench.elapse(1)

    audio.ask(INSTANT, {"uri": audio.file("ding")})

    trace = audio.play_out()
    trace.before(trace.one(FINISHED, sound="one")).some(PLAYING, sound="ding")
    trace.in_order(trace.one(FINISHED, sound="two"), signal(trace, ENDED))


@pytest.mark.clause("AUDIO-1/4.2/instant-sound-leaves-queue-running")
@each_source
def test_instant_sound_of_either_source_plays_over_a_queued_sound(bench, audio, source):
    audio.queue("chime")
    bench.elapse(1)

    audio.ask_verbatim(INSTANT, payload(audio, source, "ding"))

    trace = audio.play_out()
    trace.before(trace.one(FINISHED, sound="chime")).some(PLAYING, sound="ding")


@pytest.mark.clause("AUDIO-1/4.2/instant-sound-ignores-stop")
@each_stop
def test_instant_sound_outlasts_a_stop(audio, stop):
    audio.speak("long story")
    audio.ask(INSTANT, {"uri": audio.file("ding")})

    audio.ask(stop)

    trace = audio.play_out()
    trace.some(FINISHED, sound="ding")
    trace.none(CUT, sound="ding")


@pytest.mark.clause("AUDIO-1/6/stop-clears-queue")
@each_stop
def test_stop_discards_what_was_waiting(audio, stop):
    audio.speak("one")
    audio.queue("two")
    audio.speak("three")

    audio.ask(stop)
    audio.speak("later")

    assert sounds(audio.play_out()) == ["one", "later"]


@pytest.mark.clause("AUDIO-1/6/stop-clears-queue")
def test_stop_discards_the_rest_of_a_speech_each_time(audio):
    for text in ("one. two. three", "four. five"):
        audio.speak(text)
        audio.ask("ovos.audio.stop")

    assert sounds(audio.play_out()) == ["one", "four"]


@pytest.mark.clause("AUDIO-1/6/stop-cuts-playback")
@each_stop
def test_stop_cuts_what_is_playing(bench, audio, stop):
    audio.speak("long story")

    audio.ask_verbatim(stop)
    bench.elapse(1)

    assert sounds(bench.everything(), CUT) == ["long story"]


@pytest.mark.clause("AUDIO-1/6/stop-cuts-playback")
@each_stop
def test_stop_cuts_a_queued_sound_too(bench, audio, stop):
    audio.queue("long tune")

    audio.ask(stop)
    bench.elapse(1)

    assert sounds(bench.everything(), CUT) == ["long tune"]


@pytest.mark.clause("STOP-1/5.3/components-obey-broadcast")
def test_broadcast_silences_the_session_that_it_names(bench):
    audio = AudioOutput(bench, serves_all=True)
    audio.speak("long story", session_id=bench.session_id)
    audio.speak("and more", session_id=bench.session_id)

    bench.emit("ovos.stop")

    trace = audio.play_out()
    assert sounds(trace) == sounds(trace, CUT) == ["long story"]


@pytest.mark.clause("AUDIO-1/6/stop-emits-ended-if-active")
@each_stop
def test_stop_announces_the_end_only_of_something(bench, audio, stop):
    audio.ask(stop)
    assert not signals(audio.play_out(), ENDED)
    audio.speak("one")
    audio.speak("two")

    audio.ask(stop)
    bench.elapse(1)

    signal(bench.everything(), ENDED)
    signal(audio.play_out(), ENDED)


@pytest.mark.clause("AUDIO-1/5.3/is-speaking-is-per-session")
@pytest.mark.parametrize("playing", ["default", "satellite"])
def test_speaking_is_reported_for_the_asking_session_alone(bench, playing):
    audio = AudioOutput(bench, serves_all=True)
    audio.speak("long story", session_id=playing)

    def answers(session_id):
        query = audio.message("ovos.audio.is_speaking", session_id=session_id)
        if session_id is None:
            del query.context["session"]
        return {m.data["speaking"] for m in bench.emit(query) if "speaking" in m.data}

    assert answers("satellite") == {playing == "satellite"}
    assert answers("default") == {playing == "default"}
    assert answers(None) == {playing == "default"}


@pytest.mark.clause("STOP-1/5.3/components-obey-broadcast")
@pytest.mark.one_session("As shipped, the service speaks for `default` alone.")
def test_broadcast_ends_speech_that_is_still_being_synthesised(bench):
    audio = AudioOutput(bench)
    audio.speak("long story")
    audio.synthesis_seconds = 2
    audio.speak("and more")

    audio.ask("ovos.stop")

    trace = audio.play_out()
    assert sounds(trace, CUT)[:1] == ["long story"]
    assert sounds(trace) == ["long story"]


@pytest.mark.clause("AUDIO-1/6/stop-clears-queue")
def test_stop_discards_an_item_that_is_being_transformed(bench, audio):
    slow = ScriptedTransformer(bench, "tts", lambda *given: time.sleep(1) or given)
    audio.speak("one").some(slow.asked)

    audio.ask("ovos.audio.stop")

    assert sounds(audio.play_out(), FINISHED) == []


@pytest.mark.clause("AUDIO-1/4.1/queue-is-fifo")
def test_streamed_speech_keeps_its_place(audio):
    audio.use_streaming_engine()
    audio.queue("one")
    audio.queue("two")
    audio.speak("three")

    assert sounds(audio.play_out()) == ["one", "two", "three"]


@pytest.mark.clause("AUDIO-1/4.1/queue-is-sequential")
def test_streamed_speech_waits_for_what_is_playing(bench, audio):
    audio.use_streaming_engine()
    audio.queue("one")
    bench.elapse(1)
    audio.speak("two")

    assert [note.topic for note in audio.play_out().all("@speaker.*")] == [PLAYING, FINISHED] * 2


@pytest.mark.clause("AUDIO-1/6/stop-cuts-playback")
def test_stop_cuts_streamed_speech(audio):
    audio.use_streaming_engine()
    audio.speak("long story").one(PLAYING)

    audio.ask("ovos.audio.stop")

    assert sounds(audio.play_out(), FINISHED) == []


@pytest.mark.clause("AUDIO-1/4.0/container-overrides-mime")
def test_container_decides_against_the_mime_and_the_name(audio):
    audio.use_a_program_for_each_format()
    audio.queue("plain")
    mislabelled = audio.file("mislabelled", suffix="mp3")

    audio.ask("ovos.audio.queue", {"uri": mislabelled, "mime": "audio/mpeg"})

    assert [note.data["format"] for note in audio.play_out().all(LAUNCHED)] == ["wav", "wav"]
