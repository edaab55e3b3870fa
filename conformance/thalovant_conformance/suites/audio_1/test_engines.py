"""Speech under each choice of engines, and after the settings are saved again."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.audio import (
    FINISHED,
    SYNTHESISED,
    AudioOutput,
    sounds,
)
from thalovant_conformance.drivers.dialects.spellings import signal, signals

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The engines are the device's."),
    pytest.mark.any_spelling("The plain requests judge the topics."),
]

RENDERED = "AUDIO-1/3/speak-is-rendered-locally"


def assert_still_speaks(audio):
    # A player that is shutting down may or may not take one last item.
    audio.speak("hello")
    audio.play_out()
    audio.speak("again")

    assert sounds(audio.play_out(), FINISHED).count("again") == 1


def failing_over(bench, **options):
    audio = AudioOutput(bench, **options)
    audio.add_fallback_engine()
    audio.unspeakable = {"hello"}
    return audio


def fallbacks_turn(trace):
    trace.some(SYNTHESISED, engine="main")
    if not trace.all(SYNTHESISED, engine="fallback"):
        probes.guard("feature:fallback-engine", "this service tries no second engine")
    return trace


@clause(RENDERED)
def test_service_that_makes_its_own_connection_speaks(audio):
    audio.let_it_connect_itself()

    audio.speak("hello")

    assert sounds(audio.play_out(), FINISHED) == ["hello"]


@clause(RENDERED)
@pytest.mark.parametrize("fallback", ["preloaded", "on-demand", "the-main-one", "not-installed"])
def test_speech_is_played_once_whatever_the_fallback(bench, audio, fallback):
    audio.add_fallback_engine()
    settings = {
        "preloaded": {"preload_fallback": True},
        "on-demand": {"preload_fallback": False},
        "the-main-one": {"fallback_module": audio.engine},
        "not-installed": {"fallback_module": "absent"},
    }
    bench.configure({"tts": settings[fallback]})

    audio.speak("hello")

    assert sounds(audio.play_out(), FINISHED) == ["hello"]


@clause(RENDERED)
def test_speech_goes_on_after_an_empty_block_is_saved_for_the_engine(audio):
    audio.use_engine_without_settings()

    audio.save({"tts": {audio.engine: {}}})

    assert_still_speaks(audio)


@clause(RENDERED)
def test_speech_goes_on_after_the_same_settings_are_saved_in_another_order(bench):
    from ovos_config import Configuration

    def block(*keys):
        # Inside a list, where merging the layers of the configuration keeps no earlier order.
        return {"tts": {audio.engine: {"voices": [dict.fromkeys(keys, 1)]}}}

    first = {}
    bench.when_started(lambda: Configuration.patch(bench.message("configuration.patch", first)))
    audio = AudioOutput(bench)
    first["config"] = block("pitch", "rate")

    audio.save(block("rate", "pitch"))

    assert_still_speaks(audio)


@clause(RENDERED)
@pytest.mark.parametrize("has_fallback", [False, True], ids=["one-engine", "two-engines"])
def test_speech_goes_on_after_settings_of_no_engine_are_saved(audio, has_fallback):
    if has_fallback:
        audio.add_fallback_engine()

    audio.save({"system_unit": "imperial"})
    audio.save({"tts": {"ocp_duck": True, "unused-engine": {"voice": "another"}}})

    assert_still_speaks(audio)


@clause(RENDERED)
def test_speech_goes_on_after_the_fallback_is_switched_off(audio):
    audio.add_fallback_engine()

    audio.save({"tts": {"fallback_module": ""}})

    assert_still_speaks(audio)


@clause(RENDERED)
@pytest.mark.parametrize("preload", [True, False], ids=["preloaded", "on-demand"])
def test_speech_goes_on_after_the_fallback_had_its_turn(bench, preload):
    audio = failing_over(bench)
    bench.configure({"tts": {"preload_fallback": preload}})
    audio.speak("hello")

    audio.save({"system_unit": "imperial"})

    assert_still_speaks(audio)


@clause("AUDIO-1/4.1/queue-is-fifo")
def test_fallbacks_speech_keeps_its_place(bench):
    audio = failing_over(bench)
    audio.speak("one")
    audio.speak("hello")
    audio.queue("three")

    assert sounds(fallbacks_turn(audio.play_out())) == ["one", "hello", "three"]


@clause("AUDIO-1/4.4/listen-after-output-ended")
def test_question_that_the_fallback_says_reopens_the_microphone(bench):
    audio = failing_over(bench)
    audio.speak("hello")
    assert not signals(fallbacks_turn(audio.play_out()), "ovos.mic.listen")

    audio.speak("hello", {"listen": True, "expect_response": True})

    trace = audio.play_out()
    trace.in_order(signals(trace, "ovos.audio.output.ended")[-1], signal(trace, "ovos.mic.listen"))


@clause("AUDIO-1/3.2/language-from-data-then-session")
def test_fallback_speaks_the_language_of_the_request(bench):
    audio = failing_over(bench, serves_all=True)
    audio.speak("hello", {"lang": "de-DE"}, session_id=bench.session_id, lang="de-DE")

    asked = fallbacks_turn(audio.play_out()).one(SYNTHESISED, engine="fallback")

    assert str(asked.data["lang"]).lower() == "de-de"


@clause("AUDIO-1/3.2/language-from-data-then-session")
@pytest.mark.parametrize("topic", ["ovos.utterance.speak", "ovos.utterance.speak.b64"])
def test_each_request_has_its_own_sessions_language(bench, topic):
    audio = AudioOutput(bench, serves_all=True)
    for lang in ("de-DE", "pt-PT"):
        audio.ask(topic, {"utterance": "hello"}, session_id=bench.fresh("room"), lang=lang)

    asked = audio.play_out().all(SYNTHESISED)

    assert [str(each.data["lang"]).lower() for each in asked] == ["de-de", "pt-pt"]


@clause("AUDIO-1/5.1/output-started", "AUDIO-1/5.2/output-ended")
def test_fallbacks_speech_is_announced_in_its_session(bench):
    audio = failing_over(bench, serves_all=True)
    audio.speak("hello", session_id=bench.session_id)

    trace = fallbacks_turn(audio.play_out())

    edges = [signal(trace, f"ovos.audio.output.{edge}") for edge in ("started", "ended")]
    assert [edge.session["session_id"] for edge in edges] == [bench.session_id] * 2
