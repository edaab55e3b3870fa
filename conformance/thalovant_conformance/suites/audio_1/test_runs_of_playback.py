"""A run of playback keeps its order and its signals, whatever else the service does meanwhile."""

import re

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.components.audio import (
    FINISHED,
    PLAYING,
    SECONDS,
    AudioOutput,
    sounds,
)
from thalovant_conformance.drivers.dialects.spellings import signal, signals

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("Each test names the sessions that it needs."),
    pytest.mark.any_spelling("The plain requests judge the topics."),
]

STARTED, ENDED = "ovos.audio.output.started", "ovos.audio.output.ended"
LISTEN = "ovos.mic.listen"
QUESTION = {"listen": True, "expect_response": True}

each_ducking = pytest.mark.parametrize("ducking", ["ocp_cork", "ocp_duck", "pulse_duck"])


def guess_mouth_shapes(bench):
    """A plugin that has shapes for `known`, lacks the word `unknown`, and fails on any other."""
    from ovos_plugin_manager.templates.g2p import Grapheme2PhonemePlugin, OutOfVocabulary
    from ovos_plugin_manager.utils import PluginTypes

    class Shapes(Grapheme2PhonemePlugin):
        def utterance2visemes(self, utterance, *_, **__):
            if utterance == "known":
                return [("0", 0.1), ("4", 0.2)]
            raise OutOfVocabulary if utterance == "unknown" else RuntimeError("broken")

    bench.offer(PluginTypes.PHONEME.value, "shapes", Shapes)
    bench.configure({"g2p": {"module": "shapes"}})


def speaking(bench, audio):
    trace = bench.emit(audio.message("ovos.audio.is_speaking"))
    return {message.data["speaking"] for message in trace if "speaking" in message.data}


@clause("AUDIO-1/4.1/queue-is-sequential")
@pytest.mark.parametrize("shaped_by", ["engine", "plugin"])
def test_items_with_mouth_shapes_play_one_at_a_time(bench, audio, shaped_by):
    if shaped_by == "engine":
        audio.phonemes = "hh:0.1 ow:0.3"
    else:
        guess_mouth_shapes(bench)
    for text in ("known", "unknown", "other"):
        audio.speak(text)
    audio.queue("chime", {"viseme": [["0", 0.1]]})
    audio.speak("last")

    assert [note.topic for note in audio.play_out().all("@speaker.*")] == [PLAYING, FINISHED] * 5


@clause("AUDIO-1/5.2/output-ended")
def test_speech_with_mouth_shapes_ends_when_it_has_played(audio):
    audio.phonemes = "hh:0.1 ow:0.3"
    audio.speak("hello")

    trace = audio.play_out()

    trace.in_order(FINISHED, signal(trace, ENDED))


@clause("AUDIO-1/4.4/listen-after-output-ended")
@each_ducking
def test_question_over_ducked_music_reopens_its_own_sessions_microphone(bench, ducking):
    audio = AudioOutput(bench, serves_all=True)
    bench.configure({"tts": {ducking: True}})
    audio.speak("who", QUESTION, session_id=bench.session_id)

    trace = audio.play_out()

    listen = signal(trace, LISTEN)
    trace.in_order(FINISHED, signal(trace, ENDED), listen)
    assert listen.session["session_id"] == bench.session_id


@clause("AUDIO-1/4.4/listen-after-output-ended")
def test_statement_that_the_player_failed_on_leaves_the_microphone_shut(bench, audio):
    member = ScriptedTransformer(bench, "tts", lambda path, context: (f"{path}.gone", context))
    audio.speak("hello")
    assert not signals(audio.play_out(), LISTEN)
    member.answer = None

    audio.speak("who", QUESTION)

    trace = audio.play_out()
    trace.in_order(trace.one(FINISHED, sound="who"), signal(trace, LISTEN))


@clause("AUDIO-1/5.1/output-started")
@pytest.mark.parametrize("ending", ["stopped", "failed"])
def test_run_behind_one_that_ended_early_has_its_own_start(bench, audio, ending):
    member = ScriptedTransformer(bench, "tts")
    if ending == "failed":
        member.answer = lambda path, context: (f"{path}.gone", context)
    audio.speak("one")
    if ending == "stopped":
        audio.ask("ovos.audio.stop")
    audio.play_out()
    member.answer = None

    assert len(signals(audio.speak("two"), STARTED)) == 1


@clause("AUDIO-1/5.2/output-ended")
def test_each_run_has_its_own_end_in_its_own_session(bench):
    audio = AudioOutput(bench, serves_all=True)
    sessions = [bench.session_id, "default", bench.fresh("room")]
    for session_id in sessions:
        audio.speak("one. two", session_id=session_id)
        trace = audio.play_out()

    assert [ended.session["session_id"] for ended in signals(trace, ENDED)] == sessions


@clause("AUDIO-1/6/stop-cuts-playback")
def test_stop_cuts_a_later_item_of_the_run(bench, audio):
    audio.speak("one")
    audio.queue("two")
    bench.elapse(SECONDS + 1)

    audio.ask("ovos.audio.stop")

    assert sounds(audio.play_out(), FINISHED) == ["one"]


@clause("AUDIO-1/5.3/is-speaking-is-answered")
def test_answer_on_any_topic_follows_a_queued_sound_and_a_stop(bench, audio):
    audio.queue("long tune")
    assert speaking(bench, audio) == {True}

    audio.ask("ovos.audio.stop")

    assert speaking(bench, audio) == {False}


@clause("AUDIO-1/5.3/is-speaking-is-answered")
def test_answer_on_any_topic_goes_back_to_the_asker(bench, audio):
    query = audio.message("ovos.audio.is_speaking")
    query.context.update(source="asker", destination="audio")

    answers = [message for message in bench.emit(query) if "speaking" in message.data]

    assert {answer.context["destination"] for answer in answers} == {"asker"}


@clause("MSG-1/2.1/topic-character-set")
@pytest.mark.parametrize("ducking", ["ocp_cork", "ocp_duck"])
def test_audio_service_keeps_to_the_topic_alphabet(bench, audio, ducking):
    volume = {}
    bench.configure({"tts": {ducking: True}})
    bench.on("mycroft.volume.get", lambda request: bench.send(request.response(dict(volume))))
    for label, percent in (("turned down", 0), ("muted", 0.5)):
        volume.update(percent=percent, muted=label == "muted")
        audio.ask("ovos.audio.play_sound", {"uri": audio.file(label), "force_unmute": True})
        audio.play_out()
    audio.ask("ovos.utterance.speak.b64", {"utterance": "far", "listen": True})
    audio.speak("near", QUESTION)
    audio.ask("ovos.audio.is_speaking")
    audio.ask("ovos.stop")

    trace = audio.play_out()

    trace.some(PLAYING)
    topics = {str(message.topic) for message in trace}
    assert {topic for topic in topics if not re.fullmatch(r"@.*|[A-Za-z0-9.:_-]+", topic)} == set()
