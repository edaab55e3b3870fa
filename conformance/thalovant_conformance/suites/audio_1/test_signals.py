"""What the audio service tells the bus about its playback."""

import pytest

from thalovant_conformance.drivers.components.audio import CUT, FINISHED, PLAYING, AudioOutput
from thalovant_conformance.drivers.dialects.spellings import signal, signals

STARTED = "ovos.audio.output.started"
ENDED = "ovos.audio.output.ended"
LISTEN = "ovos.mic.listen"


@pytest.mark.clause("AUDIO-1/4.4/listen-after-output-ended", "CONVERSE-1/5.1/output-reopens-input")
def test_question_reopens_the_microphone_once_it_is_said(audio):
    audio.speak("a statement")
    assert not signals(audio.play_out(), LISTEN)

    audio.speak("one. two. three", {"listen": True})

    trace = audio.play_out()
    listen = signal(trace, LISTEN)
    assert signals(trace.before(listen).after(trace.one(FINISHED, sound="three")), ENDED)


@pytest.mark.clause("AUDIO-1/4.4/no-listen-after-stop")
def test_stopped_question_leaves_the_microphone_shut(audio):
    audio.speak("who is there", {"listen": True, "expect_response": True})

    audio.ask("ovos.audio.stop")

    trace = audio.play_out()
    trace.one(CUT)
    assert not signals(trace, LISTEN)


@pytest.mark.clause("AUDIO-1/5.1/output-started")
@pytest.mark.parametrize("request_for", [AudioOutput.speak, AudioOutput.queue])
def test_start_is_announced(bench, request_for):
    audio = AudioOutput(bench, serves_all=True)

    for session_id in (bench.session_id, "default"):
        started = request_for(audio, "hello", session_id=session_id).one(STARTED)

        assert started.data == {}
        assert started.session["session_id"] == session_id
        audio.play_out()


@pytest.mark.clause("AUDIO-1/5.1/started-once-per-run")
def test_items_in_a_row_share_one_start(audio):
    audio.speak("one")
    audio.queue("two")
    audio.speak("three")
    assert len(signals(audio.play_out(), STARTED)) == 1

    audio.speak("again")

    assert len(signals(audio.play_out(), STARTED)) == 2


@pytest.mark.clause("AUDIO-1/5.2/output-ended")
@pytest.mark.parametrize(
    ("session_id", "request_for"),
    [("satellite", AudioOutput.speak), ("default", AudioOutput.queue)],
    ids=["named-speech", "default-sounds"],
)
def test_end_is_announced_after_the_last_item(bench, session_id, request_for):
    audio = AudioOutput(bench, serves_all=True)
    for text in ("one", "two", "three"):
        request_for(audio, text, session_id=session_id)

    trace = audio.play_out()

    ended = trace.one(ENDED)
    trace.in_order(trace.one(FINISHED, sound="three"), ended)
    assert ended.data == {}
    assert ended.session["session_id"] == session_id


@pytest.mark.clause("AUDIO-1/5.3/is-speaking-is-answered")
def test_speaking_query_is_answered(bench, audio):
    def speaking():
        route = {"source": "asker", "destination": "audio"}
        trace = bench.emit("ovos.audio.is_speaking", session={"session_id": "default"}, **route)
        answer = trace.one("ovos.audio.is_speaking.response")
        assert answer.context["destination"] == "asker"
        return answer.data["speaking"]

    assert speaking() is False
    audio.speak("long story")
    assert speaking() is True
    audio.play_out()
    assert speaking() is False


@pytest.mark.clause("AUDIO-1/5.4/emit-visemes")
def test_mouth_shapes_go_out_with_the_speech_that_has_them(audio):
    audio.speak("plain")
    plain = audio.play_out()
    audio.phonemes = "hh:0.1 ow:0.3"

    shaped = audio.speak("shaped")

    plain.one(PLAYING)
    plain.none("ovos.audio.output.visemes")
    visemes = shaped.one("ovos.audio.output.visemes").data["visemes"]
    assert [code in set("0123456") and end > 0 for code, end in visemes] == [True, True]


@pytest.mark.parametrize(
    "topic",
    [
        pytest.param(
            STARTED, id="start", marks=pytest.mark.clause("AUDIO-1/5.1/started-once-per-run")
        ),
        pytest.param(ENDED, id="end", marks=pytest.mark.clause("AUDIO-1/5.2/output-ended")),
    ],
)
def test_streamed_speech_behind_a_sound_is_of_the_same_run(bench, audio, topic):
    audio.use_streaming_engine()
    audio.queue("one")
    bench.elapse(1)
    audio.speak("two")

    trace = audio.play_out()

    trace.one(FINISHED, sound="two")
    assert len(signals(trace, topic)) == 1


@pytest.mark.clause("AUDIO-1/6/stop-emits-ended-if-active")
def test_stop_announces_the_end_of_streamed_speech(bench, audio):
    audio.use_streaming_engine()
    audio.speak("long story").one(PLAYING)

    audio.ask("ovos.audio.stop")
    bench.elapse(1)

    assert len(signals(bench.everything(), ENDED)) == 1


@pytest.mark.clause("AUDIO-1/5.1/output-started")
@pytest.mark.any_spelling("The plain speech judges the topic.")
def test_start_of_streamed_speech_is_announced(bench):
    audio = AudioOutput(bench, serves_all=True)
    audio.use_streaming_engine()

    trace = audio.speak("hello", session_id=bench.session_id)

    starts = [(each.data, each.session["session_id"]) for each in signals(trace, STARTED)]
    assert starts == [({}, bench.session_id)]
