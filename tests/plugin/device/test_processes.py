"""`--ovos-device=processes`: what it shares, what it skips, and how it fails and ends."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_thalovant.rig import wait_until

pytest.importorskip("ovos_messagebus")

HEAD = """
import os, signal, subprocess, sys
from pathlib import Path
import pytest
from ovos_workshop.decorators import intent_handler
from ovos_workshop.intents import IntentBuilder
from ovos_workshop.skills import OVOSSkill

HERE = Path(__file__).parent
visits, dialled = [], []

def refuse_the_outside(event, args):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host = args[1][0] if event == "socket.connect" else args[0]
        if host != "127.0.0.1":
            dialled.append(host)
            raise OSError("outside")

if "launcher" in sys.argv[0]:
    sys.addaudithook(refuse_the_outside)

class Door(OVOSSkill):
    def initialize(self):
        self.register_vocabulary("knock", "Knock")
        self.add_event("door.die", lambda message: (print("last words"), os._exit(7)))
        self.add_event("door.spawn", self.spawn)

    @intent_handler(IntentBuilder("Knock").require("Knock"))
    def knock(self, message):
        visits.append(1)
        self.speak(f"{len(visits)} {dialled} {os.getpid()} {os.getppid()} {Path.home()}")

    def spawn(self, message):
        subprocess.Popen(["sleep", "600"])
        (HERE / "spawned").touch()

pytestmark = pytest.mark.ovos(skills=[Door])
"""


@pytest.fixture
def on_processes(run, pytester, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))

    def run_on_processes(tests, *options):
        pytester.makepyfile(test_door=HEAD + tests)
        result = run("--ovos-device=processes", "-rs", *options)
        assert_nothing_is_left(tmp_path)
        return result

    return run_on_processes


def processes_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if os.readlink(process / "cwd").startswith(f"{folder}/ovos-device-"):
                found.append(process.name)
        except OSError:
            continue
    return found


def assert_nothing_is_left(folder):
    assert wait_until(lambda: not processes_in(folder), 20, 0.05)
    assert list(folder.glob("ovos-device-*")) == []


def test_tests_share_a_launcher_and_nothing_else(on_processes):
    result = on_processes("""
heard = []

@pytest.mark.parametrize("time", [1, 2])
def test_knock(voice, time):
    count, outside, core, launcher, home = voice.say("knock").spoken[0].split()
    assert (count, outside) == ("1", "[]")
    assert int(core) != os.getpid() and "ovos-device-" in home
    heard.append((core, launcher))
    assert [len(set(column)) for column in zip(*heard)] == [time, 1]

def test_clock(voice):
    voice.clock.advance(seconds=1)

def test_skill(voice):
    voice.skill()

def test_patch(voice, monkeypatch):
    pass

@pytest.mark.ovos(skills=[type("Made", (OVOSSkill,), {"__module__": __name__})])
def test_class_that_no_import_gives(voice):
    pass
""")
    result.assert_outcomes(passed=2, skipped=4)
    for reason in (
        "needs voice.clock",
        "needs voice.skill()",
        "`monkeypatch`",
        "import 'made.test'",
    ):
        assert reason in result.stdout.str()


def test_broken_skills_and_dying_processes(on_processes):
    result = on_processes("""
from ovos_bus_client.message import Message

class Stillborn(OVOSSkill):
    def initialize(self):
        raise ValueError("no hinges")

class Slamming(OVOSSkill):
    def shutdown(self):
        raise ValueError("slammed")

class Fatal(OVOSSkill):
    def initialize(self):
        print("fatal words")
        os._exit(9)

@pytest.mark.ovos(skills=[Stillborn])
def test_load(voice):
    pass

@pytest.mark.ovos(skills=[Slamming])
def test_shutdown(voice):
    pass

@pytest.mark.ovos(skills=[Fatal])
@pytest.mark.parametrize("time", [1, 2, 3])
def test_boot(voice, time):
    pass

def test_death(voice):
    voice.say("knock")
    voice.emit(Message("door.die"))

def test_afterwards(voice):
    assert voice.say("knock").matched
""")
    result.assert_outcomes(passed=2, failed=1, errors=3, skipped=2)
    result.stdout.fnmatch_lines(
        [
            "*'stillborn.test' did not load: ValueError: no hinges",
            '*raise ValueError("no hinges")',
            '*raise ValueError("slammed")',
            "*DeviceError: ovos-core exited with status 9. Its log ends:",
            "*fatal words",
            "*DeviceError: ovos-core exited with status 7. Its log ends:",
            "*last words",
            "*voice says 'knock'",
        ]
    )


def test_xdist(on_processes):
    pytest.importorskip("xdist")
    tests = """
@pytest.mark.parametrize("time", [1, 2])
def test_knock(voice, time):
    assert voice.say("knock").spoken[0].startswith("1 ")
"""
    on_processes(tests, "-n", "2").assert_outcomes(passed=2)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_pytest(pytester, tmp_path, ending):
    pytester.makepyfile(
        test_door=HEAD
        + """
def test_for_ever(voice):
    from ovos_bus_client.message import Message
    voice.emit(Message("door.spawn"))
    signal.pause()
"""
    )
    command = [sys.executable, "-m", "pytest", "--ovos-device=processes"]
    with subprocess.Popen(
        command,
        env={**os.environ, "TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as child:
        try:
            assert wait_until((pytester.path / "spawned").exists, 120, 0.05)
            # The bus, the launcher, the core and the skill's command.
            assert len(processes_in(tmp_path)) == 4
            child.send_signal(ending)
            child.wait(60)
        finally:
            child.kill()
    assert_nothing_is_left(tmp_path)


@pytest.mark.parametrize(
    "value", ["", "process", "http://127.0.0.1:1/core", "ws://127.0.0.1:x/core"]
)
def test_bad_value(pytester, value):
    result = pytester.runpytest(f"--ovos-device={value}")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([f"*--ovos-device takes `processes`, or a bus*, not {value!r}"])
