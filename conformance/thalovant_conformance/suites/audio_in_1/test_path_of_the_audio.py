"""The audio of a command, on its way through the chain to the recognisers."""

import pytest

from thalovant_conformance.drivers.actors.recogniser import ScriptedRecogniser
from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.components.listener import FORMAT, WAKE_WORD

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The listener acts for the device."),
    pytest.mark.any_spelling("The plain capture judges the topics."),
]

# Values that no letter of a wake word has.
FIRST, SECOND = [*range(1, 9)], [*range(11, 19)]
PAUSE = [0] * 7
each_opening = pytest.mark.parametrize("opening", ["wake-word", "request", "speech"])


def commands(bench, opening):
    """Where speech alone opens a capture, how a later one is cut is the listener's choice."""
    if opening != "speech":
        return [FIRST, SECOND]
    bench.configure({"listener": {"continuous_listen": True, "vad_pre_wake_enabled": False}})
    return [FIRST]


def say(listener, opening, command):
    if opening == "request":
        listener.ask("ovos.mic.listen")
    wake_word = [WAKE_WORD, WAKE_WORD] if opening == "wake-word" else []
    return listener.hear_sounds(0, *wake_word, 0, *command, *PAUSE)


def speech_in(sounds):
    return [sound for sound in sounds if sound in FIRST + SECOND]


@clause("AUDIO-IN-1/3/has-stt")
@each_opening
@pytest.mark.parametrize("streams", [False, True], ids=["whole", "streaming"])
def test_each_recogniser_gets_this_command_and_no_other(bench, listener, opening, streams):
    first = ScriptedRecogniser(bench, streams=streams)
    second = ScriptedRecogniser(bench, "fallback_module", streams=streams)
    first.transcripts = []

    for command in commands(bench, opening):
        trace = say(listener, opening, command)

        for asked in (*trace.some(first.asked), *trace.all(second.asked)):
            assert speech_in(asked.data["sounds"]) == command


@clause("AUDIO-IN-1/3/has-stt")
@pytest.mark.parametrize("opening", ["wake-word", "request"])
def test_trimming_of_silence_leaves_the_speech(bench, listener, opening):
    bench.configure({"listener": {"remove_silence": True}})
    recogniser = ScriptedRecogniser(bench)

    for command in (FIRST, SECOND[:3], FIRST[:5], SECOND):
        asked = say(listener, opening, command).one(recogniser.asked)

        assert speech_in(asked.data["sounds"]) == command


@clause("AUDIO-IN-1/3/has-stt")
def test_recogniser_is_told_the_format_of_the_microphone(bench, listener):
    recogniser = ScriptedRecogniser(bench)

    given = listener.hear(WAKE_WORD).one(recogniser.asked).data

    assert (given["rate"], given["width"]) == (FORMAT["sample_rate"], FORMAT["sample_width"])


@clause("AUDIO-IN-1/4/transformers-run-before-stt")
@each_opening
def test_chain_that_changes_nothing_hears_what_the_recogniser_hears(bench, listener, opening):
    def overhear(audio):
        plugin = transformer.plugin
        fed = [feed.read() for feed in (plugin.hotword_feed, plugin.noise_feed, plugin.speech_feed)]
        bench.note("@overheard", {"sounds": sorted(set(b"".join([*fed, audio])))})
        return audio, {}

    transformer = ScriptedTransformer(bench, "audio", overhear)
    recogniser = ScriptedRecogniser(bench)

    for command in commands(bench, opening):
        trace = say(listener, opening, command)

        overheard = {sound for note in trace.some("@overheard") for sound in note.data["sounds"]}
        given = speech_in(trace.one(recogniser.asked).data["sounds"])
        assert given
        assert set(given) == overheard & set(command)
        trace.in_order(transformer.asked, recogniser.asked)


@clause("AUDIO-IN-1/3/has-stt")
@pytest.mark.parametrize("changed", [False, True], ids=["as-started", "after-a-change"])
def test_slow_command_within_the_deployers_limits_is_given_whole(bench, listener, changed):
    limits = {"recording_timeout": 30, "recording_timeout_with_silence": 12, "silence_end": 3}
    bench.configure({"listener": limits})
    recogniser = ScriptedRecogniser(bench)
    # Twice: ovos-dinkum-listener sees a change only once a capture has refreshed its settings.
    for _ in range(2 * changed):
        listener.save_settings({"listener": {"speech_begin": 0.4}})
        listener.hear_sounds(WAKE_WORD, WAKE_WORD, *FIRST, *PAUSE * 3)

    slowly = [*PAUSE * 6, *FIRST, *PAUSE, *SECOND, *PAUSE, *FIRST, *PAUSE * 2]
    for _ in range(2):
        asked = say(listener, "request", slowly).one(recogniser.asked)

        assert speech_in(asked.data["sounds"]) == FIRST + SECOND + FIRST


@clause("AUDIO-IN-1/3/has-stt")
@pytest.mark.parametrize("streams", [False, True], ids=["whole", "streaming"])
def test_recogniser_that_the_service_is_handed_gets_the_command(bench, listener, streams):
    recogniser = ScriptedRecogniser(bench, None, streams=streams)
    listener.own_parts = lambda: {"stt": recogniser.plugin_class(), "disable_fallback": True}

    for opening in ("wake-word", "request"):
        asked = say(listener, opening, FIRST).one(recogniser.asked)

        assert speech_in(asked.data["sounds"]) == FIRST
        listener.save_settings({"lang": "de-DE"})
