"""`--ovos-device=ws://...`, against a bus and a core that these tests start on loopback."""

import socket
import sys
from pathlib import Path

import pytest

from thalovant_conformance.drivers.base.processes import messagebus, running

pytest.importorskip("ovos_messagebus")

ROOT = Path(__file__).parents[3]
STAGES = ["stop-high", "converse", "padacioso-high", "padacioso-medium", "fallback-medium"]
# The stock main, unwatched. Only its plugin scans are narrowed, and it gets a speaker.
CORE = """
import sys, threading
from ovos_bus_client import MessageBusClient
from ovos_core.__main__ import main
from pytest_thalovant.rig import offering, upstream
from tests.plugin.device.skills import Kitchen, Porter

bus = MessageBusClient()
end = lambda message: bus.emit(message.forward("recognizer_loop:audio_output_end"))
bus.on("speak", lambda message: threading.Timer(0.2, end, [message]).start())
online = {"internet_connected": True, "connected": False}
for topic in ("ovos.PHAL.internet_check", "gui.status.request"):
    bus.on(topic, lambda message: bus.emit(message.response(online)))
bus.on("mycroft.skills.train", lambda message: bus.emit(message.reply("mycroft.skills.trained")))
bus.run_in_thread()
skills = {"kitchen.test": Kitchen, "porter.test": Porter}
with upstream.only_skills(skills), offering(only={"opm.pipeline": sys.argv[1:]}):
    main(ready_hook=lambda: print("DEVICE READY"))
"""
TESTS = """
import pytest
from pytest_thalovant import SkillError

pytestmark = pytest.mark.ovos(skills=["kitchen.test"])

def test_intent(voice):
    turn = voice.say("brew 2 cups of tea now")
    assert (turn.skill_id, turn.intent) == ("kitchen.test", "brew")
    assert (turn.slots, turn.dialogs) == ({"count": "2", "drink": "tea"}, ["brew"])
    assert voice.say("perform the three trick").spoken == ["One.", "Two.", "Three."]
    assert not voice.say("zebras juggle quietly").matched

def test_question_left_open(voice):
    assert voice.say("perform the picky trick").asking
    assert voice.say("gravel").spoken == ["We have no such soup."]

def test_question(voice):
    assert voice.say("perform the ask trick").spoken == ["Which soup?"]
    turn = voice.say("pea")
    assert (turn.intent, turn.spoken, turn.asking) == ("get_response", ["Soup: pea."], False)

def test_converse_and_fallback(voice):
    turn = voice.say("mind my luggage")
    assert (turn.skill_id, turn.intent, turn.spoken) == ("porter.test", "fallback", ["Carried."])
    voice.say("perform the chat trick")
    turn = voice.say("goodbye")
    assert (turn.intent, turn.spoken) == ("converse", ["You said goodbye."])

def test_stop(voice):
    room = voice.room("attic")
    humming = room.start("perform the hum trick")
    humming.wait_spoken("hum")
    turn = room.say("stop")
    assert (turn.intent, turn.stopped) == ("stop", ["kitchen.test"])
    humming.wait()

def test_stand_in(voice):
    voice.reply_to("weather.get", {"sky": "clear"})
    assert voice.say("perform the weather trick").spoken == ["Sky clear."]

def test_broken(voice):
    voice.say("perform the raise trick")

@pytest.mark.ovos(skills=["pantry.test"])
def test_skill_that_is_not_there(voice):
    pass

def test_match(voice):
    voice.match("greet the kitchen")

@pytest.mark.ovos(settings={"colour": "red"})
def test_settings(voice):
    pass
"""


def test_conversations(run, pytester, tmp_path):
    plugins = [f"ovos-{stage.partition('-')[0]}-pipeline-plugin" for stage in STAGES]
    stages = [
        plugin + "".join(s.partition("-")[1:]) for plugin, s in zip(plugins, STAGES, strict=True)
    ]
    for name in ("bus", "core"):
        (tmp_path / name).mkdir()
    pytester.makepyfile(TESTS)
    with messagebus(tmp_path / "bus") as relay:
        config = {**relay.config, "intents": {"pipeline": stages}}
        script = f"import sys; sys.path.append({str(ROOT)!r})\n{CORE}"
        with running(
            [sys.executable, "-c", script, *plugins], tmp_path / "core", config=config
        ) as core:
            core.wait_until(lambda: "DEVICE READY" in core.log)
            result = run(f"--ovos-device={relay.url}", "-q", "-rs")
    result.assert_outcomes(passed=6, failed=1, errors=1, skipped=2)
    assert result.errlines[0] == f"The device at {relay.url} will really speak and act."
    result.stdout.fnmatch_lines(
        [
            "*the device has not loaded the skill 'pantry.test'*",
            "*SkillError*ReportedError*oven*",
            "*voice says 'perform the raise trick'",
            "*needs voice.match(), and a running device*",
            "*needs ovos(settings=...)*",
        ]
    )


def test_bus_with_no_core_is_one_error(run, pytester, tmp_path):
    pytester.makepyfile(TESTS)
    with messagebus(tmp_path) as relay:
        result = run(f"--ovos-device={relay.url}", "-o", "ovos_timeout=1")
    result.assert_outcomes(errors=1, skipped=9)
    result.stdout.fnmatch_lines(["*DeviceError*has a bus, but no ovos-core answered in 1 s"])


def test_unreachable(pytester):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        url = f"ws://127.0.0.1:{ours.getsockname()[1]}/core"
        result = pytester.runpytest(f"--ovos-device={url}")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([f"*cannot reach the device at {url}: *refused*"])
