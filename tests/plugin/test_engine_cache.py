"""The folder in which the engines' work is kept."""

import os
import queue
import shutil

import pytest

from pytest_thalovant import _engine_cache
from pytest_thalovant._engine_cache import EngineCache, Recent, digest
from pytest_thalovant._voice import trained_models


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[:-3], lambda b: b"", lambda b: b.replace(b"tea", b"sea"), lambda b: b"\xff\n" + b],
)
def test_a_damaged_entry_is_made_again(tmp_path, damage):
    EngineCache(tmp_path).put("key", ["tea"])
    assert EngineCache(tmp_path).get("key") == ["tea"]
    (tmp_path / "key").write_bytes(damage((tmp_path / "key").read_bytes()))
    assert EngineCache(tmp_path).remembered("key", lambda: ["new"]) == ["new"]
    assert EngineCache(tmp_path).get("key") == ["new"]


def test_inputs_that_read_alike_have_different_keys():
    lines = [[], [""], ["", ""], ["\n"], ["a", "b"], ["a\nb"], ["ab"], [["a"], "b"], "a\nb", ["[]"]]
    inputs = [*((one,) for one in lines), (["a"], ["b"]), ("a", "b"), ("ab",), ("\ud800",)]
    assert len({digest(*one) for one in inputs}) == len(inputs)


def test_an_entry_under_another_name_is_not_used(tmp_path):
    EngineCache(tmp_path).put("key", ["tea"])
    (tmp_path / "key").rename(tmp_path / "other")
    assert EngineCache(tmp_path).get("other") is None


def test_the_least_recently_used_entries_go(tmp_path, monkeypatch):
    monkeypatch.setattr(_engine_cache, "MAX_BYTES", 100_000)
    for n in range(20):
        EngineCache(tmp_path).put(str(n), "x" * 10_000)
        os.utime(tmp_path / str(n), (n, n))
        assert EngineCache(tmp_path).get("0")
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) <= 100_000
    assert (tmp_path / "19").exists()
    assert not (tmp_path / "1").exists()


def test_memory_is_bounded_too():
    recent = Recent(10)
    for key in "abc":
        recent.put(key, key, 4)
        recent.get("a")
    assert [recent.get(key) for key in "abc"] == ["a", None, "c"]


def test_a_folder_that_cannot_be_made_only_costs_time(tmp_path):
    (tmp_path / "file").touch()
    cache = EngineCache(tmp_path / "file" / "engines")
    with cache.alone_with("key", pytest.fail):
        assert cache.remembered("key", lambda: [1]) == [1]


@pytest.mark.ovos_requires("ovos-padatious")
def test_a_long_training_shows_signs_of_life(monkeypatch):
    said = queue.SimpleQueue()
    monkeypatch.setattr(trained_models, "QUIET_SECONDS", 0.01)
    monkeypatch.setattr(trained_models._notices, "say_now", said.put)
    with trained_models._training_aloud([("add_intent", "slow", [["a line"]], {})]):
        assert said.get(timeout=60).startswith("still training padatious")


def test_one_worker_trains_in_sight_and_the_model_outlives_the_checkouts_cache(pytester, run):
    pytest.importorskip("xdist")
    pytester.makeconftest("""
from pytest_thalovant._voice import trained_models
trained_models.MANY_SAMPLES = 1
""")
    pytester.makepyfile("""
import pytest

@pytest.mark.parametrize("n", range(2))
@pytest.mark.ovos(skills=["ovos-skill-hello-world.openvoiceos"], pipeline=["padatious-high"])
def test_it(voice, n):
    assert voice.match("how are you")
""")

    def trainings(*arguments):
        result = run(*arguments)
        result.assert_outcomes(passed=2)
        shown = result.stderr.str()
        assert shown.count("ovos: trained 1/") == shown.count("ovos: training padatious")
        return shown.count("ovos: training padatious")

    assert trainings("-n", "2") == 1
    shutil.rmtree(pytester.path / ".pytest_cache")
    assert trainings() == 0
    assert trainings("--cache-clear") == 1
