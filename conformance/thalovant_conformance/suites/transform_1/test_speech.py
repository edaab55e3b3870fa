"""The dialog and tts chains inside ovos-audio."""

import pytest

from thalovant_conformance.drivers.actors.transformer import ScriptedTransformer, cancelling
from thalovant_conformance.drivers.components import speech_chains
from thalovant_conformance.drivers.components.audio import SYNTHESISED, AudioOutput, sounds, wav
from thalovant_conformance.drivers.components.speech_chains import PLAYED, SYNTHESIZED


class Speech:
    def __init__(self, bench):
        self.bench, self.text = bench, bench.fresh("sentence")
        self.dialog, self.tts = (ScriptedTransformer(bench, kind) for kind in ("dialog", "tts"))
        speech_chains.start(bench)

    def run(self):
        return speech_chains.speak(self.bench, self.text, custom=1)


@pytest.fixture
def speech(bench):
    return Speech(bench)


def has_whole_context(call, speech):
    return (call.context["custom"], call.session["session_id"]) == (1, speech.bench.session_id)


@pytest.mark.clause("TRANSFORM-1/2/chains-in-lifecycle-order")
def test_chains_surround_synthesis(speech):
    speech.run().in_order(speech.dialog.asked, SYNTHESIZED, speech.tts.asked, PLAYED)


@pytest.mark.clause("TRANSFORM-1/3.5/dialog-chain-input")
def test_dialog_chain_gets_the_text_and_the_context(speech):
    assert has_whole_context(speech.run().one(speech.dialog.asked, dialog=speech.text), speech)


@pytest.mark.clause("TRANSFORM-1/3.5/dialog-chain-input")
@pytest.mark.one_session("The sender decides it, not the session.")
def test_dialog_chain_gets_the_speech_of_a_skill_that_no_setting_exempts(speech):
    joker = "skill-ovos-icanhazdadjokes.openvoiceos"

    trace = speech.bench.emit("speak", {"utterance": speech.text, "lang": "en-US"}, skill_id=joker)

    trace.one(SYNTHESIZED)
    trace.one(speech.dialog.asked, dialog=speech.text)


@pytest.mark.clause("TRANSFORM-1/3.5/dialog-chain-output-used")
def test_rewritten_text_and_context_go_on(speech):
    speech.dialog.answer = lambda text, context: (f"well {text}", {**context, "mood": "calm"})

    trace = speech.run()

    trace.one(SYNTHESIZED, text=f"well {speech.text}")
    assert trace.one(speech.tts.asked).context["mood"] == "calm"


@pytest.mark.clause("TRANSFORM-1/7/session-changes-ride-forward")
def test_dialog_chains_session_change_reaches_the_tts_chain(speech):
    def relocate(text, context):
        return text, {**context, "session": {**context["session"], "site_id": "garden"}}

    speech.dialog.answer = relocate

    assert speech.run().one(speech.tts.asked).session["site_id"] == "garden"


@pytest.mark.clause("TRANSFORM-1/3.5/dialog-chain-output-used", "TRANSFORM-1/7/read-live-session")
def test_voice_takes_the_language_that_the_dialog_chain_set(speech):
    def translate(text, context):
        return text, {**context, "session": {**context["session"], "lang": "de-DE"}}

    speech.dialog.answer, speech.dialog.relabel = translate, lambda _: "de-DE"
    session = {"session_id": speech.bench.session_id, "lang": "en-US"}

    # With no language in the payload, the session is the only word on it.
    trace = speech.bench.emit("speak", {"utterance": speech.text}, skill_id="a.b", session=session)

    trace.one(speech.dialog.asked)
    assert trace.one(SYNTHESIZED).data["lang"].lower() == "de-de"


@pytest.mark.clause("TRANSFORM-1/3.6/tts-chain-input")
def test_tts_chain_gets_the_audio_and_the_context(speech):
    trace = speech.run()

    call = trace.one(speech.tts.asked, path=trace.one(SYNTHESIZED).data["path"])
    assert has_whole_context(call, speech)


@pytest.mark.clause("TRANSFORM-1/3.6/tts-chain-input")
@pytest.mark.one_session("The topic decides it, not the session.")
def test_tts_chain_gets_the_audio_that_a_client_is_to_play(bench):
    audio, member = AudioOutput(bench), ScriptedTransformer(bench, "tts")

    audio.ask("ovos.utterance.speak.b64", {"utterance": "hello"})

    trace = audio.play_out()
    trace.one(SYNTHESISED)
    trace.one(member.asked)


@pytest.mark.clause(
    "TRANSFORM-1/3.6/tts-chain-output-played", "AUDIO-1/3.3/transformed-audio-is-used"
)
@pytest.mark.one_session("The file's name decides it, not the session.")
@pytest.mark.parametrize("name", ["it is", "is it?"], ids=["space", "question-mark"])
def test_returned_audio_is_played_whatever_its_name(bench, name):
    audio, path = AudioOutput(bench), bench.folder / f"{name}.wav"
    audio.use_a_program_for_each_format()
    path.write_bytes(wav("dubbed"))
    ScriptedTransformer(bench, "tts", lambda _, context: (str(path), context))

    audio.speak("hello")

    assert sounds(audio.play_out()) == ["dubbed"]


@pytest.mark.clause("TRANSFORM-1/3.6/tts-chain-output-played")
def test_returned_audio_is_played(speech):
    other = speech_chains.write_silence(speech.bench.folder / "other.wav")
    speech.tts.answer = lambda _, context: (other, context)

    assert speech.run().one(PLAYED).data["path"] == other


@pytest.mark.clause("TRANSFORM-1/8/any-chain-can-cancel")
@pytest.mark.parametrize("kind", ["dialog", "tts"])
def test_speech_can_be_cancelled(speech, kind):
    getattr(speech, kind).adds = cancelling()

    speech.run().one("ovos.utterance.cancelled")


@pytest.mark.clause("TRANSFORM-1/8.1/cancel-skips-later-chains")
@pytest.mark.parametrize("kind", ["dialog"])
def test_tts_chain_is_skipped(speech, kind):
    speech.dialog.adds = cancelling()

    trace = speech.run()

    trace.one(speech.dialog.asked)
    trace.none(speech.tts.asked)


@pytest.mark.clause("TRANSFORM-1/6/answers-list-queries")
@pytest.mark.parametrize("kind", ["dialog", "tts"])
@pytest.mark.one_session("A listing involves no session.")
def test_audio_service_answers_for_its_chains(speech, kind):
    topic = f"ovos.transformer.{kind}.list"

    speech.bench.emit(topic).one(f"{topic}.response")
