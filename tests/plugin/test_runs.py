"""Whole pytest runs, each in a process of its own, as a skill's author sees them."""

import json
import re
import shutil

import pytest

PUPPET = """
import threading, time
import pytest
from ovos_bus_client.message import Message
from ovos_workshop.decorators import intent_handler
from ovos_workshop.skills import OVOSSkill
from ovos_workshop.skills.fallback import FallbackSkill

class Puppet(OVOSSkill):
    @intent_handler("do.intent")
    def do(self, message):
        self.act(message)

    def act(self, message):
        self.speak_dialog("done")

pytestmark = pytest.mark.ovos(skills=[Puppet])
"""


def section(result, test):
    """What the run printed for one failed test."""
    return re.search(rf"(?s)_ {test} _+\n(.*?)\n(___+ |===)", result.stdout.str())[1]


def test_an_unrelated_run_imports_no_ovos(pytester, run):
    pytester.makepyfile("""
        import sys, threading, time

        def test_nothing_of_ours_is_at_work():
            assert "pytest_thalovant.plugin" in sys.modules
            assert not [m for m in sys.modules if m.startswith(("ovos", "thalovant_skillkit"))]
            assert threading.Thread.start.__module__ == "threading"
    """)
    result = run("-p", "no:ovoscope")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["ovos: ovos-core *, ovos-workshop *"])


def test_the_users_home_is_neither_read_nor_written(pytester, run):
    folder = pytester.path / ".config/mycroft"
    (folder / "skills/puppet.test").mkdir(parents=True)
    mine = {"lang": "de-DE", "skills": {"fallbacks": {"fallback_priorities": {"x": 1}}}}
    (folder / "mycroft.conf").write_text(json.dumps(mine))
    (folder / "skills/puppet.test/settings.json").write_text('{"mine": true}')
    (old_data := pytester.path / ".mycroft/skills/puppet.test").mkdir(parents=True)
    (old_data / "notes").write_text("keep")

    def home():
        roots = (".config", ".mycroft", ".local")
        files = (file for root in roots for file in (pytester.path / root).rglob("*"))
        return {file: file.read_bytes() for file in files if file.is_file()}

    before = home()
    pytester.makepyfile(
        PUPPET
        + """
from ovos_bus_client.session import SessionManager
from ovos_config import Configuration
from ovos_config.config import update_mycroft_config
from ovos_config.locations import USER_CONFIG

assert Configuration()["lang"] == "de-DE"  # OVOS was imported first, and read it

def check_then_spoil(skill=None):
    assert Configuration()["lang"].lower() == SessionManager.get().lang.lower() == "en-us"
    assert not Configuration().get("edited") and not Configuration().get("saved")
    assert "edited" not in Configuration()["skills"]
    assert not FallbackSkill.fallback_config.get("fallback_priorities", {}).get("x")
    assert "kitchen" not in SessionManager.sessions
    Configuration()["skills"]["edited"] = True
    Configuration()["edited"] = True
    update_mycroft_config({"saved": True})
    Configuration.reload()
    assert "saved" in open(USER_CONFIG).read()
    if skill:
        assert not {"mine", "spoilt"} & set(skill.settings)
        assert not skill.file_system.exists("notes")
        skill.settings["spoilt"] = True
        skill.settings.store()
        skill.file_system.open("notes", "w").close()

@pytest.mark.parametrize("again", range(2))
class TestEach:
    def test_xdg(self, isolated_xdg, again):
        check_then_spoil()

    def test_harness(self, skill_harness, again):
        check_then_spoil(skill_harness(Puppet, skill_id="puppet.test").skill)

    def test_minicroft(self, managed_minicroft, again):
        croft = managed_minicroft("ovos-skill-hello-world.openvoiceos")
        check_then_spoil()
        croft.bus.emit(Message("recognizer_loop:utterance", {"utterances": ["x"], "lang": "fr-FR"}))

    def test_voice(self, voice, again):
        skill = voice.skill()
        check_then_spoil(skill)
        assert voice.clock.advance(days=1).spoken == []
        skill.act = lambda message: skill.schedule_event(lambda m: skill.speak("x"), 60, name="x")
        assert voice.room("kitchen").say("do the thing").matched
"""
    )
    run().assert_outcomes(passed=8)
    assert home() == before


def test_failures_explain_themselves_and_the_run_goes_on(pytester, run):
    pytester.makepyfile(
        PUPPET
        + """
class Stuck(FallbackSkill):
    def can_answer(self, *args):
        threading.Event().wait()

    def initialize(self):
        self.register_fallback(lambda message: True, 50)

def test_wrong_dialog(voice):
    assert voice.room("kitchen").say("do the thing").dialogs == ["ring"]

def test_no_match(voice):
    assert voice.say("undo my things").matched

def test_wrong_room(voice):
    voice.skill().act = lambda m: voice.bus.emit(Message("speak", {"utterance": "lost"}))
    assert voice.room("kitchen").say("do the thing").spoken == ["lost"]

def test_too_early(voice):
    skill = voice.skill()
    skill.act = lambda message: skill.schedule_event(lambda m: None, 7200, name="later")
    voice.say("do the thing")
    assert voice.clock.advance(minutes=30).spoken

def test_unasserted_crash(skill_harness):
    harness = skill_harness(Puppet, skill_id="puppet.test")
    harness.skill.add_event("boom", lambda message: 1 / 0)
    harness.bus.emit(Message("boom"))

def test_stuck_handler(voice):
    def spin(message):
        while True:
            pass
    voice.skill().act = spin
    voice.say("do the thing", timeout=3)

@pytest.mark.ovos(skills=[Stuck])
def test_stuck_in_the_cores_own_pool(voice):
    voice.say("anything", timeout=3)

def test_minicroft(managed_minicroft, capture_turn):
    croft = managed_minicroft("ovos-skill-hello-world.openvoiceos")
    assert capture_turn(croft, "how are you").spoken == []

def test_later(voice):
    assert voice.say("do the thing").dialogs == ["done"]
"""
    )
    result = run("-vv")
    result.assert_outcomes(failed=8, passed=1)
    expected = {
        "test_wrong_dialog": [
            "kitchen says 'do the thing'",
            "padatious-high matched puppet.test:do",
            "spoke 'Done.' (dialog done)",
            "| ovos.utterance.handled [kitchen]",
        ],
        "test_no_match": ["no stage matched", "nearest sample: 'do the thing' in do.intent"],
        "test_wrong_room": ["spoke 'lost' on the device itself", "not in kitchen"],
        "test_too_early": ["nothing fired; the next event is due in 1:"],
        "test_unasserted_crash": ["ZeroDivisionError", "lambda message: 1 / 0"],
        "test_stuck_handler": ["timed out after 3 s", "in spin"],
        "test_stuck_in_the_cores_own_pool": ["timed out after 3 s", "in can_answer"],
        "test_minicroft": ["says 'how are you'", "(dialog how"],
    }
    for test, lines in expected.items():
        for line in lines:
            assert line in section(result, test)
    assert "pytest_thalovant/" not in section(result, "test_stuck_handler")


def test_version_markers(pytester, run):
    pytester.makepyfile(
        PUPPET
        + """
gap = pytest.mark.ovos_gap("the core forgets", when="ovos-core>=1")

@pytest.fixture
def bad_setup():
    assert False

@pytest.mark.ovos_requires("ovos-core>=1")
def test_met(): pass

@pytest.mark.ovos_requires("ovos-core>=1", "ovos-workshop>=999")
def test_unmet(): assert False

@pytest.mark.ovos_requires("no-such-package")
def test_absent(): assert False

@pytest.mark.ovos_requires("ovos-core >> 3")
def test_misspelt(): pass

@gap
def test_open_gap(): assert False

@gap
def test_closed_gap(): pass

@gap
def test_other_exception(): raise KeyError

@gap
def test_setup_is_not_excused(bad_setup): pass

@gap
def test_a_crash_is_not_excused(skill_harness):
    harness = skill_harness(Puppet, skill_id="puppet.test")
    harness.skill.add_event("boom", lambda message: 1 / 0)
    harness.bus.emit(Message("boom"))
    assert False

@pytest.mark.ovos_gap("another stack's", when="ovos-core<1")
def test_gap_elsewhere(): assert False

@pytest.mark.ovos(Puppet, langs=["en-US"])
def test_positional(voice): pass
"""
    )
    result = run("-rsfE", "--strict-markers")
    result.assert_outcomes(passed=1, skipped=2, xfailed=1, failed=4, errors=3)
    output = result.stdout.str()
    assert re.search(r"needs ovos-workshop>=999, but \d\S+ is installed", output)
    assert re.search(r"known OVOS gaps =+\nthe core forgets \(1 test\)", output)
    for text in ("this gap is closed", "is not a requirement", "takes keywords only"):
        assert text in output


@pytest.mark.ovos_requires("pytest-xdist")
def test_a_root_package_with_ini_defaults_gives_the_same_words_in_any_run(
    pytester, run, tea_checkout, monkeypatch
):
    root = shutil.move(tea_checkout / "tea_skill", pytester.path / "my-tea-skill")
    (root / "locale/en-US/confirm.dialog").write_text("\n".join(f"{n}?" for n in range(1000)))
    (root / "pytest.ini").write_text(
        '[pytest]\novos_langs = en-US de-DE\novos_settings = {"favourite": "mint"}\n'
    )
    (root / "tests").mkdir()
    (root / "tests/test_words.py").write_text("""
import sys, pytest

@pytest.mark.parametrize("n", range(3))
def test_words(voice, n):
    assert voice.match("koche tee", "de-DE").intent == "brew"
    turn = voice.say("make tea")
    assert turn.dialogs == ["confirm"]
    assert "ovos_skill_hello_world" not in sys.modules
    print(f"words {n}: {turn.spoken}")
""")
    monkeypatch.chdir(root)

    def words(*arguments):
        result = pytester.runpytest_subprocess("-rP", f"--rootdir={root}", *arguments, timeout=240)
        result.assert_outcomes(passed=3)
        return sorted(re.findall(r"words \d: (.*)", result.stdout.str()))

    alone = words()
    models = set((pytester.path / ".cache/pytest-thalovant/engines").iterdir())
    assert len(set(alone)) == 3
    assert words("-n", "2") == alone
    assert set((pytester.path / ".cache/pytest-thalovant/engines").iterdir()) == models


def test_the_example_passes(pytester, run, tea_checkout, monkeypatch):
    monkeypatch.chdir(tea_checkout)
    result = run()
    assert result.ret == pytest.ExitCode.OK
    assert result.parseoutcomes()["passed"] >= 7


def test_a_sleep_at_start_up_moves_the_clock_unless_something_may_need_it(pytester, run):
    pytester.makepyfile("""
        import socket, subprocess, threading, time
        import pytest
        from ovos_workshop.skills import OVOSSkill

        class LateRiser(OVOSSkill):
            def initialize(self):
                self.add_event("mycroft.ready", self.rise)

            def rise(self, message):
                began = time.time()
                time.sleep(25)
                self.slept = time.time() - began

        class Starter(LateRiser):
            def rise(self, message):
                server = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
                began = time.perf_counter()
                time.sleep(1)
                self.slept = time.perf_counter() - began
                server.communicate()

        class Dialler(LateRiser):
            def initialize(self):
                self.line, self.far_end = socket.socketpair()
                threading.Thread(target=self.line.recv, args=[1], daemon=True).start()
                super().initialize()

            def rise(self, message):
                began = time.perf_counter()
                time.sleep(1)
                self.slept = time.perf_counter() - began
                self.far_end.close()

        @pytest.mark.ovos(skills=[Dialler], pipeline=["padacioso"])
        def test_real_beside_a_thread(voice):
            assert voice.skill().slept > 0.9

        @pytest.mark.ovos(skills=[LateRiser], pipeline=["padacioso"], load_timeout=20)
        def test_skipped(voice):
            assert voice.skill().slept > 24

        @pytest.mark.ovos(skills=[Starter], pipeline=["padacioso"])
        def test_real(voice):
            assert voice.skill().slept > 0.9
    """)
    run().assert_outcomes(passed=3)
