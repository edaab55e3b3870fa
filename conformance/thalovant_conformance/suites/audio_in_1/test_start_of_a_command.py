"""Commands that begin before their capture, during its sound, or are over at once."""

import wave

import pytest

from thalovant_conformance.drivers.actors.recogniser import ScriptedRecogniser
from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.components.listener import WAKE_WORD

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The listener acts for the device."),
    pytest.mark.any_spelling("The plain capture judges the topics."),
]

LISTEN = "ovos.mic.listen"
# Values that no letter of a wake word has. A chunk lasts a fifth of a second.
COMMAND, NOISE, PAUSE = [*range(1, 9)], 20, [0] * 7
each_opening = pytest.mark.parametrize("opening", ["wake-word", "request"])


def use_chime(bench, seconds, **settings):
    path = bench.folder / "chime.wav"
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(int(16000 * seconds)))
    sounds = {"start_listening": str(path)}
    bench.configure({"confirm_listening": True, "sounds": sounds, "listener": settings})


def open_capture(listener, opening):
    if opening == "request":
        listener.ask(LISTEN)
    else:
        listener.hear_sounds(NOISE, WAKE_WORD)


def command_in(trace, recogniser):
    sounds = [sound for asked in trace.all(recogniser.asked) for sound in asked.data["sounds"]]
    return [sound for sound in sounds if sound in COMMAND]


@clause("AUDIO-IN-1/3/has-stt")
@each_opening
def test_command_during_the_sound_is_given_where_listening_is_instant(bench, listener, opening):
    use_chime(bench, 4, instant_listen=True)
    recogniser = ScriptedRecogniser(bench)

    open_capture(listener, opening)

    assert command_in(listener.hear_sounds(*COMMAND, *PAUSE), recogniser) == COMMAND


@clause("AUDIO-IN-1/3/has-stt")
@each_opening
@pytest.mark.parametrize("chunks", [1, 30], ids=["brief", "long"])
def test_command_that_follows_the_sound_is_given_whole(bench, listener, opening, chunks):
    use_chime(bench, chunks / 5 - 0.1, instant_listen=False)
    recogniser = ScriptedRecogniser(bench)

    for _ in range(2):
        open_capture(listener, opening)
        listener.hear_sounds(*[0] * chunks)

        assert command_in(listener.hear_sounds(*COMMAND, *PAUSE), recogniser) == COMMAND


@clause("AUDIO-IN-1/3/has-stt")
@each_opening
def test_command_is_given_once_the_sound_is_reported_as_over(bench, listener, opening):
    use_chime(bench, 6, instant_listen=False)
    recogniser = ScriptedRecogniser(bench)
    open_capture(listener, opening)

    listener.ask("mycroft.audio.play_sound.response")

    assert command_in(listener.hear_sounds(*COMMAND, *PAUSE), recogniser) == COMMAND


@clause("AUDIO-IN-1/3/has-stt")
@pytest.mark.parametrize("changed", [False, True], ids=["as-started", "after-a-change"])
def test_command_ahead_of_a_late_detection_is_given_as_far_as_is_rewound(bench, listener, changed):
    bench.configure({"listener": {"utterance_chunks_to_rewind": 6}})
    recogniser = ScriptedRecogniser(bench)
    # Twice: ovos-dinkum-listener sees a change only once a capture has refreshed its settings.
    for _ in range(2 * changed):
        listener.save_settings({"listener": {"barge_in_volume": 20}})
        listener.hear(WAKE_WORD)

    trace = listener.hear_sounds(NOISE, *COMMAND[:5], WAKE_WORD, *COMMAND[5:], *PAUSE * 2)

    assert command_in(trace, recogniser) == COMMAND


@clause("AUDIO-IN-1/3/has-stt")
def test_speech_that_opens_a_capture_is_part_of_the_command(bench, listener):
    settings = {"continuous_listen": True, "vad_pre_wake_enabled": False, "speech_begin": 1.3}
    bench.configure({"listener": settings})
    recogniser = ScriptedRecogniser(bench)

    assert command_in(listener.hear_sounds(0, *COMMAND, *PAUSE), recogniser) == COMMAND


@clause("AUDIO-IN-1/3/has-stt")
@pytest.mark.parametrize("opening", ["wake-word", "request", "speech"])
def test_command_that_ends_as_soon_as_it_counts_as_speech_is_given(bench, listener, opening):
    settings = {"continuous_listen": opening == "speech", "vad_pre_wake_enabled": False}
    bench.configure({"listener": settings})
    recogniser = ScriptedRecogniser(bench)
    if opening != "speech":
        open_capture(listener, opening)

    trace = listener.hear_sounds(0, *COMMAND[:2], *PAUSE)

    assert command_in(trace, recogniser) == COMMAND[:2]


@clause("AUDIO-IN-1/4/transformers-run-before-stt")
@pytest.mark.parametrize("gated", [False, True], ids=["ungated", "voice-first"])
def test_chain_hears_the_audio_that_is_rewound_for_the_recogniser(bench, listener, gated):
    bench.configure({"listener": {"vad_pre_wake_enabled": gated}})
    transformer = ScriptedTransformer(bench, "audio")
    recogniser = ScriptedRecogniser(bench)
    bench.start()
    overheard = set()

    def overhear(audio):
        overheard.update(audio)
        return audio

    for hook in ("on_audio", "on_hotword", "on_speech", "on_speech_end"):
        setattr(transformer.plugin, hook, overhear)

    trace = listener.hear_sounds(NOISE, *COMMAND[:3], WAKE_WORD, *COMMAND[3:], *PAUSE)

    assert set(trace.one(recogniser.asked).data["sounds"]) <= overheard
