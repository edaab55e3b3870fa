"""From text to sound, for the loudspeaker and for a remote client."""

from base64 import b64decode

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.components.audio import (
    FINISHED,
    PLAYING,
    SYNTHESISED,
    AudioOutput,
    label_of,
    sounds,
)
from thalovant_conformance.drivers.dialects.spellings import signal, signals

REMOTE = "ovos.utterance.speak.b64"
SPEECH = "ovos.audio.speech"

each_asker = pytest.mark.parametrize("session_id", ["default", "satellite"])


def rewording(bench):
    return ScriptedTransformer(bench, "dialog", lambda text, context: ("howdy", context))


def dubbing(bench, audio):
    return ScriptedTransformer(bench, "tts", lambda path, context: (audio.file("dubbed"), context))


@pytest.mark.clause("AUDIO-1/3/speak-is-rendered-locally")
def test_speech_is_synthesised_and_played(audio):
    audio.ask_verbatim("ovos.utterance.speak", {"utterance": "hello"})

    trace = audio.play_out()

    trace.one(SYNTHESISED, text="hello")
    assert sounds(trace, FINISHED) == ["hello"]


@pytest.mark.clause("AUDIO-1/3/speak-is-rendered-locally")
def test_repeated_speech_and_speech_after_a_failure_are_played(audio):
    audio.unspeakable = {"broken"}
    for text in ("hello", "hello", "broken", "0"):
        audio.speak(text)

    assert sounds(audio.play_out(), FINISHED) == ["hello", "hello", "0"]


@pytest.mark.clause("AUDIO-1/3.1/dialog-transformers-before-tts")
def test_dialog_chain_gets_text_and_context_first(bench, audio):
    transformer = ScriptedTransformer(bench, "dialog")
    request = audio.message("ovos.utterance.speak", {"utterance": "hello"})
    request.context["mood"] = "merry"

    trace = bench.emit(request)

    assert trace.one(transformer.asked, dialog="hello").context["mood"] == "merry"
    trace.in_order(transformer.asked, SYNTHESISED)


@pytest.mark.clause("AUDIO-1/3.1/transformed-text-is-used")
def test_transformed_text_is_what_is_said(bench, audio):
    rewording(bench)

    trace = audio.speak("hello")

    assert trace.one(SYNTHESISED).data["text"] == "howdy"
    assert sounds(trace) == ["howdy"]


@pytest.mark.clause("AUDIO-1/3.2/language-from-data-then-session")
@pytest.mark.parametrize(
    ("data", "expected"), [({"lang": "pt-PT"}, "pt-pt"), ({}, "de-de")], ids=["payload", "session"]
)
def test_language_of_synthesis(bench, data, expected):
    audio = AudioOutput(bench, serves_all=True)

    trace = audio.speak("hello", data, session_id=bench.session_id, lang="de-DE")

    assert str(trace.one(SYNTHESISED).data["lang"]).lower() == expected


@pytest.mark.clause("SESSION-1/3.2.3/tts-voice-follows-payload-language")
def test_voice_follows_the_text_and_not_the_preference(bench):
    audio = AudioOutput(bench, serves_all=True)

    trace = audio.speak(
        "olá", {"lang": "pt-PT"}, session_id=bench.session_id, lang="en-US", output_lang="de-DE"
    )

    assert str(trace.one(SYNTHESISED).data["lang"]).lower() == "pt-pt"


@pytest.mark.clause("AUDIO-1/3.2/fallback-on-synthesis-failure")
def test_fallback_engine_says_what_the_main_one_cannot(audio):
    audio.add_fallback_engine()
    audio.unspeakable = {"hello"}

    trace = audio.speak("hello")

    trace.one(SYNTHESISED, engine="fallback", text="hello")
    assert sounds(trace) == ["hello"]


@pytest.mark.clause("AUDIO-1/3.2/fallback-on-synthesis-failure")
@pytest.mark.one_session("The engines are the device's.")
def test_fallback_engine_also_serves_a_remote_client(audio):
    audio.add_fallback_engine()
    audio.unspeakable = {"hello"}

    trace = audio.ask(REMOTE, {"utterance": "hello"})

    assert [asked.data["engine"] for asked in trace.some(SYNTHESISED)] == ["main", "fallback"]


@pytest.mark.clause("AUDIO-1/3.1/transformed-text-is-used")
@pytest.mark.one_session("The engines are the device's.")
def test_fallback_engine_says_the_transformed_text(bench, audio):
    rewording(bench)
    audio.add_fallback_engine()
    audio.unspeakable = {"howdy"}

    assert sounds(audio.speak("hello")) == ["howdy"]


@pytest.mark.clause("AUDIO-1/3.2/ended-despite-failed-segments")
def test_output_ends_although_the_last_sentence_failed(audio):
    audio.unspeakable = {"second"}
    audio.speak("first. second")

    trace = audio.play_out()

    trace.some(SYNTHESISED, text="second")
    trace.in_order(trace.one(FINISHED, sound="first"), signal(trace, "ovos.audio.output.ended"))


@pytest.mark.clause("AUDIO-1/3.3/tts-transformers-after-tts")
def test_tts_chain_gets_the_synthesis_and_context_before_playback(bench, audio):
    def inspect(path, context):
        with open(path, "rb") as file:
            bench.note("@given", {"sound": label_of(file.read())}, context)
        return path, context

    ScriptedTransformer(bench, "tts", inspect)
    request = audio.message("ovos.utterance.speak", {"utterance": "hello"})
    request.context["mood"] = "merry"

    trace = bench.emit(request)

    assert trace.one("@given", sound="hello").context["mood"] == "merry"
    trace.in_order(SYNTHESISED, "@given", PLAYING)


@pytest.mark.clause("AUDIO-1/3.3/transformed-audio-is-used")
def test_transformed_audio_is_what_is_played(bench, audio):
    dubbing(bench, audio)
    audio.speak("hello")

    assert sounds(audio.play_out()) == ["dubbed"]


@pytest.mark.clause("AUDIO-1/3.3/transformed-audio-is-used")
def test_no_sentence_of_a_speech_escapes_the_chain(bench, audio):
    dubbing(bench, audio)

    audio.speak("one. two")

    assert set(sounds(audio.play_out())) == {"dubbed"}


@pytest.mark.clause("AUDIO-1/3.4/b64-yields-speech-message")
@each_asker
def test_remote_speech_comes_back_as_base64(audio, session_id):
    for text in ("hello", "goodbye"):
        trace = audio.ask_verbatim(REMOTE, {"utterance": text}, session_id=session_id)

        assert label_of(b64decode(trace.one(SPEECH).data["audio"])) == text


@pytest.mark.clause("AUDIO-1/3.4/b64-uses-same-stages")
def test_remote_speech_passes_both_chains(bench, audio):
    rewording(bench)
    dubbing(bench, audio)

    trace = audio.ask(REMOTE, {"utterance": "hello"})

    assert trace.one(SYNTHESISED).data["text"] == "howdy"
    assert label_of(b64decode(signal(trace, SPEECH).data["audio"])) == "dubbed"


@pytest.mark.clause("AUDIO-1/3.4/b64-is-not-played-locally")
def test_remote_speech_stays_off_the_loudspeaker(audio):
    audio.ask(REMOTE, {"utterance": "hello"})

    trace = audio.play_out()

    trace.one(SYNTHESISED)
    trace.none(PLAYING)
    assert not signals(trace, "ovos.audio.output.started")
    assert not signals(trace, "ovos.audio.output.ended")


@pytest.mark.clause("AUDIO-1/3.4/b64-is-not-played-locally")
def test_remote_speech_of_a_streaming_engine_stays_off_the_loudspeaker(audio):
    audio.use_streaming_engine()
    audio.ask(REMOTE, {"utterance": "far"})

    audio.speak("near")

    assert sounds(audio.play_out()) == ["near"]


@pytest.mark.clause("AUDIO-1/3.4/b64-listen-follows-speech")
@each_asker
def test_remote_question_reopens_the_microphone(audio, session_id):
    statement = audio.ask(REMOTE, {"utterance": "hello"}, session_id=session_id)
    question = audio.ask(REMOTE, {"utterance": "who", "listen": True}, session_id=session_id)

    assert not signals(statement, "ovos.mic.listen")
    listen = signal(question, "ovos.mic.listen")
    question.in_order(signal(question, SPEECH), listen)
    assert listen.session["session_id"] == session_id


@pytest.mark.clause("AUDIO-1/4.0/self-describing-container")
def test_remote_speech_keeps_its_container(audio):
    trace = audio.ask(REMOTE, {"utterance": "hello"})

    assert b64decode(signal(trace, SPEECH).data["audio"]).startswith((b"RIFF", b"OggS", b"fLaC"))


@pytest.mark.clause("AUDIO-1/4.3/speech-keeps-session")
def test_remote_speech_carries_the_asking_session(audio):
    for session_id in ("satellite", "default", "garden"):
        trace = audio.ask(REMOTE, {"utterance": "hello"}, session_id=session_id)

        assert signal(trace, SPEECH).session["session_id"] == session_id


@pytest.mark.clause("AUDIO-1/3/speak-is-rendered-locally")
def test_speech_is_played_after_a_change_of_voice(audio):
    audio.speak("before").one(PLAYING)
    audio.play_out()
    audio.change_voice()
    # A player that is shutting down may or may not take one last item.
    audio.speak("hello")
    audio.play_out()

    audio.speak("again")

    assert sounds(audio.play_out(), FINISHED).count("again") == 1


@pytest.mark.clause("AUDIO-1/3/speak-is-rendered-locally")
@pytest.mark.any_spelling("The plain speech judges the topic.")
def test_speech_that_names_no_session_is_the_devices(bench, audio):
    request = audio.message("ovos.utterance.speak", {"utterance": "hello"})
    del request.context["session"]

    bench.begin_emit(request)

    assert sounds(audio.play_out(), FINISHED) == ["hello"]


@pytest.mark.clause("AUDIO-1/3.1/dialog-transformers-before-tts")
def test_speech_that_comes_from_no_skill_passes_the_dialog_chain(bench, audio):
    transformer = ScriptedTransformer(bench, "dialog")
    request = audio.message("ovos.utterance.speak", {"utterance": "hello"})
    del request.context["skill_id"]

    trace = bench.emit(request)

    trace.one(SYNTHESISED)
    given = [note.data["dialog"] for note in trace.all(transformer.asked)]
    assert given == ["hello"]
