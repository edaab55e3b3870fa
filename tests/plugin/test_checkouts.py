"""Skills that are not installed, and the models trained from their files."""

import gc
import shutil
import sys
import weakref

import pytest

from pytest_thalovant import SkillError
from pytest_thalovant._engine_cache import cache_in
from pytest_thalovant._options import Options
from pytest_thalovant._voice import trained_models as _models
from pytest_thalovant._voice.boot import open_voice


def as_src_layout(checkout):
    (checkout / "src").mkdir()
    shutil.move(checkout / "tea_skill", checkout / "src")
    return checkout


def as_root_package(checkout):
    root = shutil.move(checkout / "tea_skill", checkout.parent / "my-tea-skill")
    source = (root / "__init__.py").read_text()
    (root / "__init__.py").write_text(
        source.replace("DEFAULT_MINUTES = 3", "from .times import DEFAULT_MINUTES")
    )
    (root / "times.py").write_text("DEFAULT_MINUTES = 3")
    return root


@pytest.mark.parametrize("layout", [lambda checkout: checkout, as_src_layout, as_root_package])
def test_layouts(boot, tea_checkout, layout):
    root = layout(tea_checkout)
    with boot(skills=root) as voice:
        assert voice.say("brew green tea").dialogs == ["confirm"]
        module = sys.modules[type(voice.skill()).__module__]
        assert voice.skill().root_dir.startswith(str(root))
    assert sys.modules.get(module.__name__) is not module


@pytest.mark.parametrize("layout", [lambda checkout: checkout, as_src_layout])
def test_a_test_imports_the_skill_that_voice_loads(pytester, tea_checkout, layout):
    root = layout(tea_checkout)
    (root / "elsewhere").mkdir()
    (root / "elsewhere/test_import.py").write_text(
        "import tea_skill\n"
        "def test_it(voice):\n"
        "    assert isinstance(voice.skill(), tea_skill.TeaSkill)\n"
    )
    ran = pytester.runpytest_subprocess(root / "elsewhere", "-o", "pythonpath=")
    ran.assert_outcomes(passed=1)


def test_nothing_keeps_a_finished_voice_alive(boot, tea_checkout):
    def bus_of_a_finished_voice():
        with boot(skills=tea_checkout) as voice:
            assert voice.say("brew green tea").asking
            return weakref.ref(voice.bus)

    bus = bus_of_a_finished_voice()
    gc.unfreeze()  # As the collector does now and then: frozen garbage may refer to it.
    gc.collect()
    assert bus() is None


def test_a_checkout_that_cannot_be_imported(boot, tea_checkout):
    with (tea_checkout / "tea_skill/__init__.py").open("a") as source:
        source.write("import no_such_dependency\n")
    with (
        pytest.raises(SkillError, match=r"(?s)cannot be imported.*import no_such_dependency"),
        boot(skills=tea_checkout),
    ):
        pytest.fail("it booted")


@pytest.fixture
def trained(monkeypatch):
    """The names of the intents that padatious trains."""
    from ovos_padatious.intent import Intent

    names, train = [], Intent.train
    monkeypatch.setattr(Intent, "train", lambda i, data: names.append(i.name) or train(i, data))
    return names


def test_a_model_is_reused_until_anything_it_learnt_from_changes(
    tea_checkout, tmp_path, trained, monkeypatch
):
    (cache := tmp_path / "models").mkdir()
    options = Options(
        skills=tea_checkout, pipeline=["padatious-high", "padatious-low"], model_cache=cache
    )

    def boots_and_trains(sentence):
        trained.clear()
        with open_voice(options) as voice:
            assert voice.match(sentence).intent == "brew"
        return len(trained)

    # Not a sample, so only the trained network can match it.
    assert boots_and_trains("make me some green tea now") == 1
    assert boots_and_trains("make me some green tea now") == 0

    (tea_checkout / "tea_skill/locale/en-US/brew.intent").write_text("put the kettle on\n")
    assert boots_and_trains("put the kettle on") == 1
    with open_voice(options) as voice:
        assert voice.match("make me some green tea").stage != "padatious-high"

    monkeypatch.setattr(_models, "_versions", lambda: ["another padatious"])
    assert boots_and_trains("put the kettle on") == 1
    cache_in.cache_clear()
    assert boots_and_trains("put the kettle on") == 0

    for file in cache.iterdir():
        file.write_bytes(file.read_bytes().replace(b"e-0", b"e+0"))
    cache_in.cache_clear()
    assert boots_and_trains("put the kettle on") == 1
