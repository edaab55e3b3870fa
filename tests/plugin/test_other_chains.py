"""The chains of the audio service and of the listener."""

from pathlib import Path

import pytest
from ovos_plugin_manager.templates import transformers as templates

from pytest_thalovant import SetupError, SkillError

pytestmark = pytest.mark.ovos_requires("ovos-audio", "ovos-dinkum-listener")
BASES = {
    "dialog": templates.DialogTransformer,
    "tts": templates.TTSTransformer,
    "audio": templates.AudioTransformer,
    "utterance": templates.UtteranceTransformer,
}


def transformer(kind, change, name="mine"):
    class Transformer(BASES[kind]):
        def __init__(self, config=None):
            super().__init__(name, 50, config)

        def transform(self, given, context=None):
            return change(self, given, context)

    return Transformer


@pytest.fixture
def inputs(tmp_path):
    (tmp_path / "said.wav").write_bytes(b"wave")
    return {"dialog": "hi", "tts": tmp_path / "said.wav", "audio": b"\1\2", "utterance": "hi"}


def test_a_dialog_transformer_gets_its_configuration_and_the_session(transformers):
    def sign(self, text, context):
        return f"{text}, {self.config['title']} ({context['session']['lang']})", context

    config = {"dialog_transformers": {"mine": {"title": "sir"}}}
    chains = transformers(dialog=[transformer("dialog", sign)], config=config)

    result = chains.run("yes", lang="fr-FR")

    assert (result.output, result.order) == ("yes, sir (fr-FR)", ["mine"])


def test_a_tts_transformer_swaps_the_file(transformers, inputs):
    def reverse(self, path, context):
        Path(f"{path}.new").write_bytes(Path(path).read_bytes()[::-1])
        return f"{path}.new", context

    result = transformers(tts=[transformer("tts", reverse)]).run(inputs["tts"])

    assert Path(result.output).read_bytes() == b"evaw"


def test_an_audio_transformer_is_fed_the_speech_and_adds_to_the_context(transformers):
    def listen(self, audio, context):
        return audio[::-1], {"fed": self.speech_feed.read(), "gain": self.config["gain"]}

    config = {"audio_transformers": {"mine": {"gain": 2}}}
    result = transformers(audio=[transformer("audio", listen)], config=config).run(b"\1\2")

    assert result.output == b"\2\1"
    assert (result.context["fed"], result.context["gain"]) == (b"\1\2", 2)
    assert result.context["source"] == "audio"


@pytest.mark.parametrize("kind", BASES)
@pytest.mark.parametrize(
    ("change", "complaint"),
    [(lambda *_: 1 / 0, "ZeroDivisionError"), (lambda *_: 7, "TypeError")],
    ids=["raises", "returns no pair"],
)
def test_a_broken_transformer_fails_the_test(transformers, inputs, kind, change, complaint):
    chains = transformers(**{kind: [transformer(kind, change)]})

    with pytest.raises(SkillError, match=complaint):
        chains.run(inputs[kind])


@pytest.mark.parametrize(
    ("kind", "output", "complaint"),
    [("dialog", None, "a sentence"), ("audio", "text", "bytes"), ("tts", "gone.wav", "no file")],
)
def test_what_the_service_could_not_use_fails_the_test(
    transformers, inputs, kind, output, complaint
):
    chains = transformers(**{kind: [transformer(kind, lambda *_: (output, {}))]})

    with pytest.raises(SkillError, match=complaint):
        chains.run(inputs[kind])


def test_one_that_the_service_cannot_build_is_no_empty_chain(transformers):
    class Unbound(transformer("dialog", None)):
        def __init__(self, config=None):
            super().__init__(config)
            if config:
                raise OSError("no model")

    with pytest.raises(SkillError, match=r"(?s)'mine' did not load.*no model"):
        transformers(dialog=[Unbound])


def test_by_entry_point_name(transformers, tmp_path, monkeypatch):
    from importlib.metadata import EntryPoint

    from pytest_thalovant.rig import upstream

    (tmp_path / "shout_plugin.py").write_text(
        "from ovos_plugin_manager.templates.transformers import DialogTransformer as Base\n"
        "class Shout(Base):\n"
        "    def __init__(self, config=None): super().__init__('shout', 1, config)\n"
        "    def transform(self, dialog, context=None): return dialog.upper(), context\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    group, scan = upstream.plugin_group("DIALOG_TRANSFORMER"), upstream.scan_plugin_group
    points = (EntryPoint("shout", "shout_plugin:Shout", group),)
    monkeypatch.setattr(upstream, "scan_plugin_group", lambda g: points if g == group else scan(g))

    assert transformers(dialog=["shout"]).run("hi").output == "HI"
    with pytest.raises(SetupError, match="Did you mean 'shout'"):
        transformers(dialog=["shoot"])


def test_wrong_arguments_name_the_remedy(transformers):
    same = {kind: transformer(kind, lambda _, given, __: (given, {}), kind) for kind in BASES}
    chains = transformers(**same)

    assert chains.run("hi", chain="dialog").order == ["dialog"]
    for given, options, remedy in [
        ("hi", {}, "chain='utterance'.* or .*chain='dialog'"),
        ("hi", {"chain": "dialogs"}, "Did you mean 'dialog'"),
        ("hi", {"chain": "audio"}, "takes the bytes"),
        ("gone.wav", {"chain": "tts"}, "path of a sound file"),
        (b"", {"chain": "audio", "lang": "fr-FR"}, "leave out lang="),
    ]:
        with pytest.raises(SetupError, match=remedy):
            chains.run(given, **options)
    with pytest.raises(SetupError, match="subclass of TTSTransformer"):
        transformers(tts=[same["dialog"]])


def test_voice_does_not_pretend_to_run_them(boot):
    with (
        pytest.raises(SetupError, match=r"transformers\(dialog="),
        boot(skills=[], transformers=[transformer("dialog", None)]),
    ):
        pass
