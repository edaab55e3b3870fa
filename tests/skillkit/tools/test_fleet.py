import hashlib
import json
import os
import shutil

import pytest

from thalovant_skillkit import fleet, intents
from thalovant_skillkit._tools import fleet_models

INTENT = "ovos_skill_tea/locale/en-US/brew.intent"
TRAINING = {
    "weather.x:rain": ["will it rain today", "is it raining outside", "rain forecast"],
    "music.x:play": ["play some music", "put on a song", "play my favourite album"],
    "tea.test:brew": ["brew green tea", "make some tea", "brew a pot of tea"],
}


def entry(text, skill="other.x", **more):
    place = {"file": "a.intent", "line": 3}
    return {"skill": skill, "intent": "go", "raw": text, "text": text, **place, **more}


@pytest.fixture
def corpus(skill):
    def write(*lines, lang="en-US"):
        content = {"version": 1, "lang": lang, "lines": list(lines)}
        return skill.write(f"corpus/{lang}.json", content).parent

    return write


@pytest.fixture
def hub_is_down(monkeypatch):
    hub = pytest.importorskip("huggingface_hub")

    def refuse(*arguments, **options):
        raise ConnectionError("no route")

    monkeypatch.setattr(hub, "snapshot_download", refuse)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A real model2vec classifier: MiniLM's word vectors, and each class's centre as the head."""
    model2vec = pytest.importorskip("model2vec")
    import numpy as np
    from huggingface_hub import hf_hub_download
    from model2vec.inference import StaticModelPipeline
    from model2vec.inference.mlp import Activation, Layer, MLPHead
    from safetensors import safe_open
    from tokenizers import Tokenizer

    name = "sentence-transformers/all-MiniLM-L6-v2"
    with safe_open(hf_hub_download(name, "model.safetensors"), "numpy") as weights:
        vectors = weights.get_tensor("embeddings.word_embeddings.weight").astype("float16")
    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    tokenizer.no_padding()
    model = model2vec.StaticModel(vectors, tokenizer, normalize=True)
    centres = np.stack([model.encode(texts).mean(axis=0) for texts in TRAINING.values()])
    layer = Layer(20 * centres.astype("float32"), np.zeros(len(centres), "float32"))
    head = MLPHead([layer], Activation.SOFTMAX, np.array(list(TRAINING)))
    folder = tmp_path_factory.mktemp("model")
    StaticModelPipeline(model, head).save_pretrained(str(folder))
    return folder


@pytest.fixture
def model(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "model", copy_function=os.link)


def index(*labels, text="brew something tea"):
    return {"labels": {hashlib.sha256(f"en-US\n{text}".encode()).hexdigest(): list(labels)}}


def kinds(result):
    return [(c.kind, c.mine.line, c.theirs.skill) for c in result[0]]


def test_own_lines(skill):
    skill.write("@en-US/Drink.voc", "\ufeffThé\r\n(a|b) c\r\n")
    skill.write("@en-US/a/b/pour.intent", "# note\nPour  <drink> {number:n}\n(skipped\n")
    lines = [line for line in fleet.own_lines(skill.root, "en-us") if line.intent == "pour"]
    assert [line.text for line in lines] == [f"pour {d} something" for d in ("thé", "a c", "b c")]
    assert (lines[0].skill, lines[0].line) == ("tea.test", 2)
    assert lines[0].file == "ovos_skill_tea/locale/en-US/a/b/pour.intent"


@pytest.mark.parametrize(
    ("supported", "langs"),
    [(["en-US"], ["en-US"]), ({"locales": ["../x", "fr"]}, ["fr"]), ("{", ["de-DE", "en-US"])],
)
def test_locale_langs(skill, supported, langs):
    skill.write("@supported.json", supported)
    assert intents.locale_langs(skill.locale) == langs


@pytest.mark.parametrize("folder", ["en-US", "en-us", "en_US", "en"])
def test_a_new_duplicate_fails_and_a_recorded_one_does_not(skill, corpus, folder):
    skill.path("@en-US").rename(skill.path(f"@{folder}"))
    theirs = entry("brew something tea", added_later=True)
    result = fleet.check_fleet(skill.root, corpus(theirs), near=False)
    assert kinds(result) == [("duplicate", 1, "other.x")]
    assert result[1] == ["de-DE was not compared: the corpus has no de-DE.json"]
    assert "other.x:go (a.intent:3)" in fleet.render(result[0][0])
    mine = fleet.own_lines(skill.root, folder)
    assert fleet.find_indexed_duplicates(mine, index("other.x:go"), "tea.test")[0].fails

    recorded = corpus(theirs, entry("brew something tea", "tea.test"))
    (known,), _ = fleet.check_fleet(skill.root, recorded, near=False)
    assert (known.kind, known.fails) == ("known", False)


def test_two_intents_of_one_skill(skill):
    skill.write("@en-US/make.intent", "make {drink} tea\nmake {it} tea\n")
    assert kinds(fleet.check_fleet(skill.root)) == [("self", n, "tea.test") for n in (1, 2)]


def test_a_sampled_line_is_said_to_be(skill):
    skill.append(INTENT, "go " + " ".join(f"[w{n}]" for n in range(25)))
    assert f"{INTENT}:2 has more than 4,096 sentences" in fleet.check_fleet(skill.root)[1][0]


def test_too_many_sentences_are_refused(skill, corpus, run):
    skill.append(INTENT, ("go " + " ".join(f"[w{n}]" for n in range(12)) + "\n") * 100)
    result = run("check", skill.root, "--no-fleet", "--no-near", "--fleet", corpus())
    assert result.status == 1
    assert "more than 250,000 sentences" in result.out


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ({"version": 1, "lang": "en-US"}, '"lines" must be a list'),
        ({"version": 2, "lang": "en-US", "lines": []}, '"version" must be 1'),
        ({"version": 1, "lang": "en-US", "lines": [{"skill": "a"}]}, 'needs "intent"'),
        ("[", "not valid JSON"),
    ],
)
def test_a_bad_corpus_is_named_and_hides_no_other_language(skill, corpus, run, content, reason):
    folder = corpus(entry("koche something tee"), lang="de-DE")
    skill.write("corpus/en-US.json", content)
    result = run("check", skill.root, "--fleet", folder, "--no-fleet", "--no-near")
    assert result.status == 1
    assert "corpus/en-US.json:1: error" in result.out
    assert reason in result.out
    assert "[fleet-duplicate]" in result.out
    with pytest.raises(ValueError, match=reason):
        fleet.check_fleet(skill.root, folder, near=False)


def test_an_unreachable_model_hides_no_duplicate(skill, corpus, run, hub_is_down):
    result = run("check", skill.root, "--fleet", corpus(entry("brew something tea")))
    assert result.status == 1
    assert "[fleet-duplicate]" in result.out
    assert result.out.count("could not be downloaded: no route") == 2


def test_an_unreachable_model_fails_only_on_github(skill, corpus, run, hub_is_down, monkeypatch):
    arguments = ("check", skill.root, "--fleet", corpus(entry("hello")))
    assert run(*arguments).status == 0
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    result = run(*arguments)
    assert (result.status, result.out.count("title=fleet-model")) == (1, 2)


def test_the_published_model_is_fetched_only_for_the_fleet(skill, run, hub_is_down, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    result = run("check", skill.root)
    assert (result.status, "downloaded" in result.out) == (0, False)
    pyproject = skill.path("pyproject.toml").read_text()
    skill.write("pyproject.toml", pyproject.replace("tea.test", "tea.thalovant"))
    assert "could not be downloaded" in run("check", skill.root).out


def test_without_the_extra_it_says_how_to_get_it(skill, run, monkeypatch):
    monkeypatch.setattr(fleet_models, "find_spec", lambda name: None)
    result = run("check", skill.root, "--fleet-only")
    assert result.status == 0
    assert "`fleet` extra" in result.out
    assert not fleet.model_check_available()


def test_fleet_only_keeps_templates_and_markup(skill, run, hub_is_down):
    skill.append("ovos_skill_tea/__init__.py", "FALLBACK_PRIORITY = 1\n")
    assert run("check", skill.root, "--fleet-only").status == 0
    skill.append(INTENT, "(tea\n")
    skill.write("@en-US/a.ssml", "a")
    assert "failed: 2 errors" in run("check", skill.root, "--fleet-only").out


def test_fleet_only_does_not_guess_past_broken_packaging(skill, run, hub_is_down):
    skill.append("pyproject.toml", "oops")
    result = run("check", skill.root, "--fleet-only")
    assert result.status == 1
    assert "TOML syntax error" in result.out


def test_near_paraphrases(skill, corpus, run, trained, monkeypatch):
    monkeypatch.setattr(fleet, "MODEL", str(trained))
    skill.write(INTENT, "brew some green tea\nwhat time is it\n")
    folder = corpus(entry("play a song", "music.x"), entry("brew the green tea"))
    result = fleet.check_fleet(skill.root, folder)
    assert kinds(result) == [("near", 1, "other.x")]
    assert 0.85 <= result[0][0].score < 1
    assert fleet.check_fleet(skill.root, folder, threshold=0.999)[0] == []
    printed = run("check", skill.root, "--no-fleet", "--fleet", folder, "--near-model", trained)
    assert (printed.status, printed.out.count("[fleet-near]")) == (0, 1)


def test_the_classifier_and_its_thresholds(skill, model):
    skill.promise("en-US")
    skill.append(INTENT, "will it rain tomorrow\n")
    predicted = [("predicted", 2, "weather.x")]
    assert kinds(fleet.check_fleet(skill.root, model=str(model))) == predicted
    for per_language, expected in (({}, []), ({"en": 0.5}, predicted), ({"en": 0, "en-us": 2}, [])):
        thresholds = {"default": 2, "per_language": per_language}
        (model / "training.json").write_text(json.dumps({"thresholds": thresholds}))
        assert kinds(fleet.check_fleet(skill.root, model=str(model))) == expected


def test_the_index(skill, model, run):
    skill.promise("en-US")
    (model / "index.json").write_text(json.dumps(index("other.x:go")))
    result = run("check", skill.root, "--model", model)
    assert (result.status, result.out.count("[fleet-duplicate]")) == (1, 1)
    (model / "index.json").write_text(json.dumps(index("other.x:go", "tea.test:brew")))
    result = run("check", skill.root, "--model", model)
    assert (result.status, result.out.count("[fleet-known]")) == (0, 1)


def test_a_serialised_classifier_is_not_loaded_but_its_index_counts(skill, model):
    (model / "head.safetensors").rename(model / "pipeline.skops")
    (model / "index.json").write_text(json.dumps(index("other.x:go")))
    result = fleet.check_fleet(skill.root, model=str(model))
    assert kinds(result) == [("duplicate", 1, "other.x")]
    assert "pipeline.skops is never loaded" in result[1][-1]


@pytest.mark.parametrize("name", ["index.json", "model.safetensors", "tokenizer.json"])
def test_a_damaged_model_is_a_note(skill, model, name):
    (model / name).unlink(missing_ok=True)
    (model / name).write_text("{}")
    assert "comparison was skipped" in fleet.check_fleet(skill.root, model=str(model))[1][-1]


def test_a_hub_id_is_downloaded(trained):
    folder = fleet.resolve_model("sentence-transformers/all-MiniLM-L6-v2")
    assert (folder / "config.json").is_file()
    with pytest.raises(fleet.ModelUnavailable, match=r"no head\.safetensors"):
        fleet.find_predicted([intents.IntentLine("a", "b", "en", "", 1, "c", "c")], folder, "a")
