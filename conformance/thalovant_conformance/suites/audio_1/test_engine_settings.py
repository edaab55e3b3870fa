"""Speech by engines that work only under their own settings, and by engines named later."""

import time
from base64 import b64decode

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.audio import (
    CUT,
    FINISHED,
    SYNTHESISED,
    engine_class,
    label_of,
    sounds,
    wav,
)
from thalovant_conformance.drivers.dialects.spellings import signal, signals

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The engines are the device's."),
    pytest.mark.any_spelling("The plain requests judge the topics."),
]

RENDERED = clause("AUDIO-1/3/speak-is-rendered-locally")
MADE = "@tts.made"


def offer_engine(bench, audio, *, key="valid"):
    """An installed engine that fails unless its settings hold a valid key. Gives its name."""
    from ovos_plugin_manager.utils import PluginTypes

    name = bench.fresh("keyed-tts")

    def get_tts(engine, sentence, wav_file, lang=None):
        bench.note(SYNTHESISED, {"text": sentence, "engine": name})
        if engine.config.get("key") != "valid":
            raise RuntimeError("the key was refused")
        bench.note(MADE, {"text": sentence})
        return audio.file(sentence), None

    bench.offer(PluginTypes.TTS.value, name, engine_class(get_tts=get_tts))
    bench.configure({"tts": {name: {"enable_cache": False, "key": key, "voice": name}}})
    return name


def fail_on(bench, audio, setting):
    """Make an engine with a bad key the last that is tried. Gives its name, and a sound one's."""
    broken, working = offer_engine(bench, audio, key="expired"), offer_engine(bench, audio)
    bench.configure({"tts": {setting: broken}})
    audio.unspeakable = {"lost", "hello"}
    audio.speak("lost")
    if not audio.play_out().all(SYNTHESISED, engine=broken):
        probes.guard("feature:fallback-engine", "this service tries no second engine")
    return broken, working


def fall_back(bench, audio, *unspeakable):
    audio.add_fallback_engine()
    audio.unspeakable = {"probe", *unspeakable}
    audio.speak("probe")
    if not audio.play_out().all(SYNTHESISED, engine="fallback"):
        probes.guard("feature:fallback-engine", "this service tries no second engine")


@RENDERED
@pytest.mark.parametrize("setting", ["module", "fallback_module"])
def test_speech_is_synthesised_once_a_failing_engine_is_replaced(bench, audio, setting):
    _, working = fail_on(bench, audio, setting)

    audio.save({"tts": {setting: working}})

    audio.speak("hello").one(MADE, text="hello")


@RENDERED
@pytest.mark.parametrize("setting", ["module", "fallback_module"])
def test_speech_is_synthesised_once_a_failing_engines_key_is_mended(bench, audio, setting):
    broken, _ = fail_on(bench, audio, setting)

    audio.save({"tts": {broken: {"key": "valid"}}})

    audio.speak("hello").one(MADE, text="hello")


@RENDERED
def test_speech_is_played_after_a_change_of_fallback(bench, audio):
    other = offer_engine(bench, audio)
    audio.add_fallback_engine()
    audio.save({"tts": {"fallback_module": other}})
    # A player that is shutting down may or may not take one last item.
    audio.speak("hello")
    audio.play_out()

    audio.speak("again")

    assert sounds(audio.play_out(), FINISHED).count("again") == 1


@RENDERED
def test_engine_that_needs_its_settings_speaks(bench, audio):
    bench.configure({"tts": {"module": offer_engine(bench, audio)}})

    audio.speak("hello")

    assert sounds(audio.play_out(), FINISHED) == ["hello"]


@RENDERED
@pytest.mark.parametrize("preload", [True, False], ids=["preloaded", "on-demand"])
@pytest.mark.parametrize("named", ["at-start", "later"])
def test_fallback_that_needs_its_settings_says_each_speech(bench, audio, named, preload):
    fallback = offer_engine(bench, audio)
    settings = {"fallback_module": fallback, "preload_fallback": preload}
    (bench.configure if named == "at-start" else audio.save)({"tts": settings})
    audio.unspeakable = {"one", "three"}

    for text in ("one", "two", "three"):
        audio.speak(text)

    trace = audio.play_out()
    if not trace.all(SYNTHESISED, engine=fallback):
        probes.guard("feature:fallback-engine", "this service tries no second engine")
    assert sounds(trace, FINISHED) == ["one", "two", "three"]


@RENDERED
def test_speech_behind_one_that_both_engines_failed_on_is_played(bench, audio):
    fail_on(bench, audio, "fallback_module")

    audio.speak("again")

    assert sounds(audio.play_out(), FINISHED) == ["again"]


@clause("AUDIO-1/3.2/ended-despite-failed-segments")
def test_output_ends_although_both_engines_failed_on_the_last_sentence(bench, audio):
    fail_on(bench, audio, "fallback_module")

    audio.speak("one. lost")

    trace = audio.play_out()
    trace.in_order(trace.one(FINISHED, sound="one"), signals(trace, "ovos.audio.output.ended")[-1])


@clause("AUDIO-1/6/stop-cuts-playback")
def test_stop_cuts_what_the_fallback_says(bench, audio):
    fall_back(bench, audio, "long story")
    audio.speak("long story")

    audio.ask("ovos.audio.stop")

    audio.play_out().one(CUT, sound="long story")


@clause("AUDIO-1/6/stop-clears-queue")
def test_stop_discards_what_the_fallback_has_queued(bench, audio):
    fall_back(bench, audio, "two", "three")
    for text in ("one", "two", "three"):
        audio.speak(text)

    audio.ask("ovos.audio.stop")

    assert sounds(audio.play_out()) == ["probe", "one"]


@clause("AUDIO-1/3.4/b64-yields-speech-message")
def test_remote_speech_is_answered_once_a_failing_engine_is_replaced(bench, audio):
    _, working = fail_on(bench, audio, "module")
    audio.save({"tts": {"module": working}})

    trace = audio.ask("ovos.utterance.speak.b64", {"utterance": "hello"})

    assert signal(trace, "ovos.audio.speech").data["audio"]


@clause("AUDIO-1/3.4/b64-yields-speech-message")
def test_clients_that_ask_for_one_sentence_at_once_each_get_it_whole(bench, audio):
    from ovos_plugin_manager.utils import PluginTypes

    def get_tts(_, sentence, wav_file, lang=None):
        # As upstream's streaming engines do, it fills the file that it is given bit by bit.
        sound = wav(sentence)
        with open(wav_file, "wb", buffering=0) as file:
            for part in (sound[:100], sound[100:]):
                time.sleep(2)
                file.write(part)
        return wav_file, None

    name = bench.fresh("gradual-tts")
    bench.offer(PluginTypes.TTS.value, name, engine_class(get_tts=get_tts))
    bench.configure({"tts": {"module": name, name: {"voice": name}}})

    for session_id in ("kitchen", "garden"):
        audio.ask("ovos.utterance.speak.b64", {"utterance": "dinner"}, session_id=session_id)
        bench.elapse(3)

    answers = signals(audio.play_out(), "ovos.audio.speech")
    heard = {a.session["session_id"]: label_of(b64decode(a.data["audio"])) for a in answers}
    assert [heard.get("kitchen"), heard.get("garden")] == ["dinner", "dinner"]
