"""An engine that reuses work answers as one that does it all, on published skills' sentences."""

import os
import random
import re
import subprocess
import sys
from contextlib import ExitStack
from datetime import datetime, timezone
from importlib.util import find_spec
from pathlib import Path

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import Session
from ovos_spec_tools import expand

from pytest_thalovant import _engine_cache
from pytest_thalovant._engine_cache import EngineCache, cache_in
from pytest_thalovant._voice.trained_models import training_once
from pytest_thalovant.rig import booted, sandbox, upstream
from pytest_thalovant.rig.upstream import models, templates, trainers

SKILLS = ["alerts", "count", "date_time", "parrot", "randomness", "volume", "weather"]
SLOT_VALUES = ["Zürich", "ten", "7", "new york", "İstanbul", "the weather in paris"]


def published_intents(rng, lang, count, samples):
    files = [
        file
        for skill in SKILLS
        if (spec := find_spec(f"ovos_skill_{skill}"))
        for file in sorted(Path(spec.origin).parent.rglob("*.intent"))
        if lang.lower() in str(file).lower()
    ]
    if not files:
        pytest.skip("needs published skills")
    intents = {}
    for n, file in enumerate(rng.sample(files, min(count, len(files)))):
        lines = [line.strip() for line in file.read_text(encoding="utf-8").splitlines()]
        small = [x for x in lines if x and x[0] != "#" and "<" not in x and x.count("|") < 8]
        sentences = sorted({sentence for line in small for sentence in expand(line)})
        if sentences:
            intents[f"skill:{file.stem}{n}"] = rng.sample(sentences, min(samples, len(sentences)))
    return intents


def sentences_near(rng, intents, count):
    found = []
    for _ in range(count):
        sample = rng.choice(rng.choice(list(intents.values())))
        words = re.sub(r"\{.*?\}", lambda _: rng.choice(SLOT_VALUES), sample).split()
        place = rng.randrange(len(words))
        near = [words[:place] + words[place + 1 :], [*words, "please"], map(str.upper, words)]
        found += [" ".join(words), " ".join(rng.choice(near)) or "hello"]
    return found


def send(core, topic, **data):
    core.bus.emit(Message(topic, {"skill_id": "skill", **data}, {"skill_id": "skill"}))


def register(core, intents, lang):
    for name, samples in intents.items():
        send(core, "padatious:register_intent", name=name, samples=samples, lang=lang)
    send(core, "padatious:register_entity", name="skill:location", samples=["paris"], lang=lang)


def answers(engine, sentences, lang):
    found = (engine.calc_intent([sentence], lang) for sentence in sentences)
    return [match and (match.name, dict(match.matches), match.conf) for match in found]


def story(core, engine, intents, sentences, lang):
    """The answers at first, without one intent, with it again, and with another one edited."""
    first, second = list(intents)[:2]
    sentences = [*sentences, intents[first][0], intents[second][0], "a brand new sentence"]
    told = [answers(engine, sentences, lang)]
    send(core, "detach_intent", intent_name=first)
    told.append(answers(engine, sentences, lang))
    register(core, {first: intents[first]}, lang)
    told.append(answers(engine, sentences, lang))
    register(core, {second: ["a brand new sentence", *intents[second][1:]]}, lang)
    told.append(answers(engine, sentences, lang))
    assert told[0] != told[1] and told[2] != told[3]
    return told


def as_a_new_process():
    models._derived = _engine_cache.Recent(templates.MAX_SENTENCES)
    models._loaded = _engine_cache.Recent(100)
    cache_in.cache_clear()
    templates._expanded.clear()
    templates._prepared = _engine_cache.Recent(templates.MAX_SENTENCES)


@pytest.mark.ovos_requires("padacioso>=2.4.4a1")
@pytest.mark.parametrize(("seed", "lang"), [(1, "en-US"), (2, "de-DE"), (3, "pt-PT")])
def test_padacioso_answers_the_same(seed, lang, tmp_path, monkeypatch):
    import padacioso

    rng = random.Random(seed)
    intents = published_intents(rng, lang, count=15, samples=20)
    sentences = sentences_near(rng, intents, 40)
    normalized, normalize = [], padacioso._normalize
    monkeypatch.setattr(padacioso, "_normalize", lambda s: normalized.append(s) or normalize(s))

    def run(reuse):
        normalized.clear()
        plugin = "ovos-padacioso-pipeline-plugin"
        with booted([f"{plugin}-high"], config={"lang": lang}) as core, reuse():
            register(core, intents, lang)
            return story(core, core.pipelines[plugin], intents, sentences, lang), len(normalized)

    def reusing():
        return upstream.templates_reused(cache_in(tmp_path))

    fresh, work = run(ExitStack)
    assert any(slots for _, slots, _ in filter(None, fresh[0]))
    as_a_new_process()
    assert run(reusing)[0] == fresh
    assert work > 0
    assert run(reusing) == (fresh, 0)
    as_a_new_process()
    assert run(reusing) == (fresh, 0)


@pytest.mark.ovos_requires("ovos-padatious>=2.2.8a1")
@pytest.mark.parametrize(("seed", "lang"), [(1, "en-US"), (2, "de-DE")])
def test_padatious_answers_the_same(seed, lang, tmp_path, monkeypatch):
    from ovos_padatious import opm
    from ovos_padatious.intent import Intent

    rng = random.Random(seed)
    intents = published_intents(rng, lang, count=4, samples=4)
    intents["skill:place"] = ["is it cold in {location}", "{location} weather at 7, please"]
    sentences = sentences_near(rng, intents, 25)
    trained, train = [], Intent.train
    monkeypatch.setattr(Intent, "train", lambda i, data: trained.append(i.name) or train(i, data))
    # padatious learns from a set, in whatever order that has.
    monkeypatch.setattr(opm, "deduplicate_list", lambda lines, **_: sorted(set(lines)))

    def run(reuse):
        trained.clear()
        plugin = "ovos-padatious-pipeline-plugin"
        with (
            sandbox(),
            booted([f"{plugin}-high"], config={"lang": lang}) as core,
            ExitStack() as on,
        ):
            engine = core.pipelines[plugin]
            upstream.train_in_the_foreground(engine)
            if reuse:
                on.enter_context(upstream.templates_reused(cache_in(tmp_path)))
                on.enter_context(upstream.samples_reused(cache_in(tmp_path)))
                loading = training_once(engine, tmp_path)
            else:
                loading = upstream.diverting(engine.containers[lang], "train", lambda: None)
            with loading:
                register(core, intents, lang)
            engine.train()
            work = len(trained)
            return story(core, engine, intents, sentences, lang), work

    fresh, work = run(reuse=False)
    assert work == len(intents)
    assert any(0 < confidence < 1 for _, _, confidence in filter(None, fresh[0]))
    assert any(slots for _, slots, _ in filter(None, fresh[0]))
    as_a_new_process()
    assert run(reuse=True) == (fresh, work)
    assert run(reuse=True) == run(reuse=True) == (fresh, 0)
    as_a_new_process()
    assert run(reuse=True) == (fresh, 0)


@pytest.mark.ovos_requires("ovos-padatious>=2.2.8a1")
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_networks_trained_side_by_side_are_the_same(tmp_path, monkeypatch):
    from ovos_padatious import IntentContainer
    from ovos_padatious.intent import Intent

    intents = published_intents(random.Random(5), "en-US", count=4, samples=6)
    intents["skill:place"] = ["is it cold in {location}", "{location} weather at 7"]
    here, elsewhere, train = [], [], Intent.train
    monkeypatch.setattr(Intent, "train", lambda i, data: here.append(i.name) or train(i, data))

    def networks(folder):
        here.clear()
        engine = IntentContainer(str(folder))
        for name, samples in intents.items():
            engine.add_intent(name, samples)
        engine.train()
        assert engine.calc_intent("is it cold in paris").matches == {"location": "paris"}
        return {file.name: file.read_bytes() for file in folder.glob("*.net")}

    with sandbox():
        usual = networks(tmp_path / "usual")
        monkeypatch.setattr(sys, "path", [*sys.path, tmp_path])
        monkeypatch.setattr(subprocess, "Popen", pytest.fail)
        with upstream.training_side_by_side(elsewhere.append):
            assert networks(tmp_path / "shared") == usual
            assert (here, sorted(elsewhere)) == ([], sorted(intents))

            monkeypatch.setattr(trainers, "_TRAINER", "raise SystemExit")
            assert networks(tmp_path / "alone") == usual
            assert here == list(intents)
    assert len(usual) > len(intents)


@pytest.mark.ovos_requires("ovos-padatious>=2.2.8a1")
def test_a_training_that_failed_is_not_kept(tmp_path, monkeypatch):
    from ovos_padatious.intent import Intent

    def trainings_so_far():
        plugin = "ovos-padatious-pipeline-plugin"
        with sandbox(), booted([f"{plugin}-high"]) as core:
            with training_once(core.pipelines[plugin], tmp_path):
                register(core, {"skill:tea": ["make me some tea"]}, "en-US")
            return len(trained)

    trained, train = [], Intent.train
    monkeypatch.setattr(Intent, "train", lambda *_: 1 / 0)
    assert trainings_so_far() == 0
    monkeypatch.setattr(Intent, "train", lambda i, data: trained.append(i.name) or train(i, data))
    assert trainings_so_far() == 1
    assert trainings_so_far() == 1
    assert any(b"skill:tea.hash" in file.read_bytes() for file in tmp_path.iterdir())


def test_folding_joins_all_that_a_regular_expression_takes_as_equal():
    letters = "".join(c for c in map(chr, range(0x1F000)) if c.lower() != c or c.upper() != c)
    for letter in letters:
        same = re.findall(letter, letters, re.IGNORECASE)
        assert {templates.folded(one) for one in same} == {templates.folded(letter)}


def test_a_doubtful_template_draws_its_warning_each_time(caplog):
    for _ in range(2):
        caplog.clear()
        with upstream.templates_reused(EngineCache(None)):
            assert expand("make (some) tea") == ["make some tea"]
        assert "single-branch" in caplog.text


def test_the_keyword_transformer_fills_the_same_slots():
    keywords = pytest.importorskip("kw_template_matcher")
    rng = random.Random(4)
    intents = published_intents(rng, "en-US", count=20, samples=10)
    sentences = sentences_near(rng, intents, 30)

    def slots():
        matcher = keywords.TemplateMatcher()
        for samples in intents.values():
            matcher.add_templates(samples)
        return [matcher.predict(sentence) for sentence in sentences]

    fresh = slots()
    assert any(fresh)
    with upstream.templates_reused(EngineCache(None)):
        assert slots() == slots() == fresh


@pytest.mark.ovos_requires("ovos-bus-client>=2.11.29a1")
def test_the_shortcuts_give_the_same_messages():
    def sent():
        data = {"list": [1, ("a", {"session": Session("den")})], "none": None}
        asked = Message("ask", {}, {"route": [{"peers": ["a"]}], "pair": ([], 2)})
        reply = asked.forward("tell", data)
        reply.context["route"][0]["peers"].append("b")
        reply.context["pair"][0].append("c")
        return asked.serialize(), reply.serialize()

    fresh = sent()
    with upstream.boot_shortcuts():
        assert sent() == fresh


@pytest.mark.ovos_requires("ovos-date-parser>=0.35.7a1")
def test_the_shortcuts_find_the_same_dates():
    from ovos_date_parser import extract_datetime_spans, extract_duration_spans

    rng, now = random.Random(4), datetime(2026, 6, 10, 19, tzinfo=timezone.utc)
    parts = ["on new year", "at Christmas", "in twenty two days", "on the third of may", "eastern"]
    sentences = [f"wake me {' or '.join(rng.sample(parts, 2))}" for _ in range(8)]

    def found():
        dates = [extract_datetime_spans(text, "en-US", now) for text in sentences]
        return dates, [extract_duration_spans(text, "en-US") for text in sentences]

    fresh = found()
    assert all(map(any, fresh)) and "hristmas" in str(fresh)
    with upstream.sentence_shortcuts():
        assert found() == found() == fresh


@pytest.mark.ovos_requires("padacioso>=2.4.4a1")
def test_a_sample_that_left_with_another_intent_scores_the_same():
    import padacioso.opm

    def scores():
        engine = padacioso.IntentContainer()
        for name in ("one", "other"):
            engine.add_intent(name, ["play * loudly", f"the {name}"])
        told = [engine.calc_intent("play it loudly")]
        engine.remove_intent("other")
        return told + [engine.calc_intent(text) for text in ("the one two", "play it loudly")]

    fresh = scores()
    with upstream.templates_reused(EngineCache(None)):
        assert scores() == fresh
