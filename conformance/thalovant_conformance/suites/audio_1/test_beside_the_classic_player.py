"""The service as shipped, with its classic music player switched on."""

from pathlib import Path

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.components.audio import CUT, FINISHED, AudioOutput, sounds
from thalovant_conformance.drivers.dialects.spellings import signal

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("Each test names the sessions that it needs."),
    pytest.mark.any_spelling("The plain requests judge the topics."),
    pytest.mark.in_process("a music backend that takes notes"),
]

MUSIC, SILENCED = "@music.playing", "@music.silenced"


def with_player(bench, **options):
    from ovos_plugin_manager.templates.audio import AudioBackend
    from ovos_plugin_manager.utils import PluginTypes

    members = {
        **dict.fromkeys(AudioBackend.__abstractmethods__, lambda *_: None),
        "supported_uris": lambda _: ["file"],
        "play": lambda *_: bench.note(MUSIC),
        "stop": lambda _: bench.note(SILENCED) or True,
        "shutdown": lambda _: None,
    }

    class Plugin:
        @staticmethod
        def load_service(config, bus):
            return [type("Backend", (AudioBackend,), members)(config, bus)]

    audio = AudioOutput(bench, **options)
    bench.configure({"enable_old_audioservice": True})
    bench.hide(PluginTypes.AUDIO.value)
    bench.offer(PluginTypes.AUDIO.value, "music", Plugin)
    return audio


def play_music(audio, **session):
    tracks = [Path(audio.file("song")).as_uri()]
    if not audio.ask("mycroft.audio.service.play", {"tracks": tracks}, **session).all(MUSIC):
        probes.guard("feature:classic-player", "this service plays no music")


@clause("AUDIO-1/4.1/queue-is-fifo")
@pytest.mark.parametrize("connection", ["given", "its-own"])
def test_speech_and_sounds_play_in_order(bench, connection):
    audio = with_player(bench)
    if connection == "its-own":
        audio.let_it_connect_itself()

    audio.speak("one")
    audio.queue("two")
    audio.speak("three")

    assert sounds(audio.play_out(), FINISHED) == ["one", "two", "three"]


@clause("AUDIO-1/5.1/output-started", "AUDIO-1/5.2/output-ended")
def test_speech_over_music_has_its_start_and_end(bench):
    audio = with_player(bench)
    play_music(audio)

    audio.speak("hello")

    trace = audio.play_out()
    started, ended = (signal(trace, f"ovos.audio.output.{edge}") for edge in ("started", "ended"))
    trace.in_order(started, FINISHED, ended)


@clause("AUDIO-1/6/stop-cuts-playback")
def test_stop_cuts_speech_over_music(bench):
    audio = with_player(bench)
    play_music(audio)
    audio.speak("long story")

    audio.ask("ovos.audio.stop")

    assert sounds(audio.play_out(), CUT) == ["long story"]


@clause("STOP-1/5.3/components-obey-broadcast")
@pytest.mark.parametrize("session_id", ["default", "satellite"])
def test_broadcast_ends_the_music_of_its_session(bench, session_id):
    audio = with_player(bench, serves_all=session_id != "default")
    play_music(audio, session_id=session_id)
    bench.elapse(2)

    audio.ask("ovos.stop", session_id=session_id).some(SILENCED)
