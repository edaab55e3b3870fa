"""Sound still plays under settings, and for requests, that no spec describes."""

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer
from thalovant_conformance.drivers.components.audio import FINISHED, sounds
from thalovant_conformance.drivers.dialects.spellings import signal

clause = pytest.mark.clause
pytestmark = [
    pytest.mark.one_session("The settings are the device's."),
    pytest.mark.any_spelling("The plain requests judge the topics."),
]

VOLUMES = {
    "turned down": {"percent": 0, "muted": False},
    "muted": {"percent": 0.5, "muted": True},
    "unknown": None,
}


@clause("AUDIO-1/5.1/output-started", "AUDIO-1/5.2/output-ended")
@pytest.mark.parametrize("ducking", ["ocp_cork", "ocp_duck"])
def test_speech_over_ducked_music_has_its_start_and_end(bench, audio, ducking):
    bench.configure({"tts": {ducking: True}})

    audio.speak("hello")

    trace = audio.play_out()
    started, ended = (signal(trace, f"ovos.audio.output.{edge}") for edge in ("started", "ended"))
    trace.in_order(started, FINISHED, ended)


@clause("AUDIO-1/4.2/instant-sound-plays-at-once")
def test_instant_sound_that_unmutes_the_speaker_plays(bench, audio):
    volumes = []

    def tell(request):
        if volumes[-1]:
            bench.send(request.response(volumes[-1]))

    bench.on("mycroft.volume.get", tell)
    for label, volume in VOLUMES.items():
        volumes.append(volume)
        audio.ask("ovos.audio.play_sound", {"uri": audio.file(label), "force_unmute": True})
        trace = audio.play_out()

    assert set(sounds(trace)) == set(VOLUMES)


@clause("TRANSFORM-1/3.5/dialog-chain-input")
def test_speech_in_an_older_skills_form_reaches_the_dialog_chain(bench, audio):
    transformer = ScriptedTransformer(bench, "dialog")
    request = audio.message("ovos.utterance.speak", {"utterance": "hello"})
    request.data["meta"] = {"skill": request.context.pop("skill_id")}
    request.context["ident"] = "1"

    bench.emit(request).one(transformer.asked, dialog="hello")


@clause("AUDIO-1/3.2/ended-despite-failed-segments")
def test_output_ends_although_the_player_failed(bench, audio):
    ScriptedTransformer(bench, "tts", lambda path, context: (f"{path}.gone", context))

    audio.speak("hello")

    trace = audio.play_out()
    trace.in_order(*(signal(trace, f"ovos.audio.output.{edge}") for edge in ("started", "ended")))
