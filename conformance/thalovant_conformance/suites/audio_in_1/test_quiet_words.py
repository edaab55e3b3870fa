"""Hot words that the voice detector misses, and detectors that need more than one chunk."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.listener import (
    STAND_UP_WORD,
    TRANSCRIBED,
    VOICE,
    WAKE_WORD,
)
from thalovant_conformance.drivers.dialects.spellings import signal, signals

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The listener acts for the device."),
    pytest.mark.any_spelling("The plain capture judges the topics."),
]

UTTERANCE, WAKEWORD = "ovos.utterance.handle", "ovos.listener.wakeword"
COMMAND, PAUSE = [VOICE] * 6, [0] * 7


@pytest.fixture(autouse=True)
def still_clock(bench):
    """The listener times by the wall clock how long after a voice a wake word may come."""
    bench.when_started(lambda: bench.timeline.freeze_wall_clock())


@pytest.fixture
def dull(listener):
    """Its voice detector takes all but the command's voice for silence."""
    listener.use_voice_detector(is_silence=lambda _, chunk: chunk[0] != VOICE)
    listener.add_wake_word("lights", listen=False, utterance="lights on")
    return listener


def sentences(trace):
    return {tuple(each.data["utterances"]) for each in signals(trace, UTTERANCE)}


@clause("AUDIO-IN-1/6.5/wakeword-is-announced")
def test_quiet_wake_word_is_announced_where_no_voice_need_come_first(bench, dull):
    bench.configure({"listener": {"vad_pre_wake_enabled": False}})

    for silence in (0, 0, 30):
        signal(dull.hear_sounds(*[0] * silence, WAKE_WORD, *COMMAND, *PAUSE), WAKEWORD)


@clause("AUDIO-IN-1/6.5/wakeword-is-announced")
def test_wake_word_that_trails_off_is_announced(dull):
    for quiet in (1, 5, 10):
        trace = dull.hear_sounds(VOICE, *[0] * quiet, WAKE_WORD, *COMMAND, *PAUSE)

        signal(trace, WAKEWORD)


@clause("PIPELINE-1/9.1/producer-uses-entry-topic")
@pytest.mark.parametrize("mode", ["continuous_listen", "hybrid_listen"])
def test_hot_word_feeds_its_sentence_in_where_no_wake_word_is_needed(bench, dull, mode):
    bench.configure({"listener": {mode: True}})
    dull.hear(WAKE_WORD)

    for _ in range(2):
        assert sentences(dull.hear_sounds(0, "lights", 0)) == {("lights on",)}


@clause("AUDIO-IN-1/6.4/awoken-on-leaving-sleep")
def test_waking_by_voice_is_announced_after_a_pause_between_the_words(listener):
    for pause in (0, 40):
        listener.ask("ovos.listener.sleep")

        trace = listener.hear_sounds(0, WAKE_WORD, *[0] * pause, STAND_UP_WORD, 0)
        is_awake = bool(listener.hear(WAKE_WORD).all(TRANSCRIBED))

        assert len(signals(trace, "ovos.listener.awoken")) == int(is_awake)


@clause("AUDIO-IN-1/6.5/wakeword-is-announced")
@pytest.mark.parametrize("changed", [False, True], ids=["as-started", "after-a-change"])
def test_wake_word_that_a_verifier_must_hear_in_full_is_announced(bench, listener, changed):
    from ovos_plugin_manager.templates import hotwords
    from ovos_plugin_manager.utils import PluginTypes

    if not hasattr(hotwords, "HotWordVerifier"):
        probes.guard("class:HotWordVerifier", "ovos-plugin-manager has no verifiers: upgrade it")
    phrase = range(1, 21)
    members = {"verify": lambda _, audio: set(phrase) <= set(audio)}
    verifier = type("Verifier", (hotwords.HotWordVerifier,), members)
    bench.offer(PluginTypes.WAKEWORD_VERIFIER.value, "thorough", verifier)
    settings = {"wakeword_chunks_to_save": 25, "ww_verifiers": {"thorough": {"enabled": True}}}
    bench.configure({"listener": settings})

    # Twice: ovos-dinkum-listener sees a change only once a capture has refreshed its settings.
    for _ in range(2):
        if changed:
            listener.save_settings({"listener": {"barge_in_volume": 20}})

        signal(listener.hear_sounds(VOICE, *phrase, WAKE_WORD, *COMMAND, *PAUSE), WAKEWORD)


@clause("AUDIO-IN-1/6.5/wakeword-is-announced")
def test_wake_word_of_a_detector_that_listens_to_the_bus_is_announced(bench, listener):
    from ovos_plugin_manager.templates.hotwords import HotWordEngine
    from ovos_plugin_manager.utils import PluginTypes

    presses = []
    members = {
        "bind": lambda _, bus: bus.on("test.button", presses.append),
        "update": lambda *_: None,
        "found_wake_word": lambda *_: bool(presses and presses.pop()),
    }
    name = bench.fresh("button")
    bench.offer(PluginTypes.WAKEWORD.value, name, type("Button", (HotWordEngine,), members))
    listener.add_wake_word("button", module=name)

    bench.emit("test.button")

    signal(listener.hear(), WAKEWORD)
