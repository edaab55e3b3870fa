"""The ways in which a request gives its sound, and the requests behind one that gives none."""

import tempfile
from base64 import b64encode
from importlib import resources
from pathlib import Path

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.audio import FINISHED, LAUNCHED, PLAYING, sounds, wav
from thalovant_conformance.drivers.dialects.spellings import signal

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("As shipped, the service plays for `default` alone."),
    pytest.mark.any_spelling("The plain requests judge the topics."),
]

QUEUE, INSTANT = "ovos.audio.queue", "ovos.audio.play_sound"
QUEUED = clause("AUDIO-1/4.1/queued-sounds-are-supported")
AT_ONCE = clause("AUDIO-1/4.2/instant-sound-plays-at-once")

each_request = pytest.mark.parametrize(
    "topic",
    [
        pytest.param(QUEUE, id="queued", marks=QUEUED),
        pytest.param(INSTANT, id="instant", marks=AT_ONCE),
    ],
)


@pytest.fixture(autouse=True)
def private_temporary_files(bench, monkeypatch):
    """The service names an inline sound's file after its content, which tests have in common."""
    monkeypatch.setattr(tempfile, "tempdir", str(bench.folder))


def inline(label, **more):
    """In the spec's field, and in the one that ovos-workshop fills."""
    return {"audio": b64encode(wav(label)).decode(), "binary_data": wav(label).hex(), **more}


@each_request
def test_each_sound_that_is_inline_in_both_ways_is_played(audio, topic):
    for data in (inline("one", audio_ext="wav"), inline("two"), inline("three")):
        audio.ask(topic, data)

    assert set(sounds(audio.play_out())) == {"one", "two", "three"}


@clause("AUDIO-1/4.0/container-overrides-mime")
@pytest.mark.parametrize("topic", [QUEUE, INSTANT], ids=["queued", "instant"])
def test_inline_wav_is_played_as_wav_with_or_without_a_hint(audio, topic):
    audio.use_a_program_for_each_format()
    for hints in ({}, {"mime": "audio/mpeg"}, {"audio_ext": "wav"}):
        trace = audio.ask(topic, inline("chime", **hints))

        assert {note.data["format"] for note in trace.all(LAUNCHED)} == {"wav"}, hints
        audio.play_out()


@clause("AUDIO-1/4.0/container-overrides-mime")
@pytest.mark.parametrize("topic", [QUEUE, INSTANT], ids=["queued", "instant"])
def test_inline_mp3_is_played_as_mp3_against_its_mime(audio, topic):
    audio.use_a_program_for_each_format()
    mp3 = (b"\xff\xfb\x90\x00" + bytes(413)) * 4
    data = {"audio": b64encode(mp3).decode(), "binary_data": mp3.hex(), "audio_ext": "mp3"}

    audio.ask(topic, {**data, "mime": "audio/wav"})

    assert {note.data["format"] for note in audio.play_out().all(LAUNCHED)} == {"mp3"}


@clause("AUDIO-1/4.1/queued-sound-listen")
def test_inline_sound_at_the_end_of_the_queue_reopens_the_microphone(audio):
    audio.speak("one")
    audio.ask(QUEUE, inline("chime", listen=True))

    trace = audio.play_out()

    trace.in_order(trace.one(FINISHED, sound="chime"), signal(trace, "ovos.mic.listen"))


@each_request
def test_sound_behind_ones_that_cannot_be_found_is_played(bench, audio, topic):
    for uri in (str(bench.folder / "gone.wav"), "snd/gone.wav"):
        audio.ask(topic, {"uri": uri})

    audio.ask(topic, {"uri": audio.file("chime")})

    assert set(sounds(audio.play_out(), FINISHED)) == {"chime"}


@pytest.mark.parametrize(
    "topic",
    [
        pytest.param(QUEUE, id="queued-file-uri", marks=QUEUED),
        pytest.param(INSTANT, id="instant-file-uri", marks=AT_ONCE),
    ],
)
def test_sound_at_a_file_uri_is_played(audio, topic):
    audio.ask(topic, {"uri": Path(audio.file("chime")).as_uri()})

    assert set(sounds(audio.play_out())) == {"chime"}


@QUEUED
def test_sound_that_the_service_ships_is_queued(audio):
    if not resources.files("ovos_audio").joinpath("res", "snd", "error.mp3").is_file():
        probes.guard("feature:shipped-sounds", "this ovos-audio ships no such sound")

    audio.ask(QUEUE, {"uri": "snd/error.mp3"})

    audio.play_out().one(FINISHED)


@AT_ONCE
def test_instant_sound_waits_for_nothing(audio):
    audio.synthesis_seconds = 2
    audio.speak("slow to make")

    for label in ("ding", "dong"):
        audio.ask(INSTANT, {"uri": audio.file(label)}).one(PLAYING, sound=label)


@AT_ONCE
def test_instant_sound_is_not_held_up_by_a_missing_volume_service(bench, audio):
    audio.ask(INSTANT, {"uri": audio.file("ding"), "force_unmute": True})

    bench.elapse(1)

    bench.everything().one(PLAYING, sound="ding")
