"""`run --bus` against a real ovos-messagebus and ovos-core, from where no ovos-core imports."""

import json
import os
import signal
import subprocess
import sys
import textwrap
import threading
from contextlib import closing, contextmanager, suppress

import pytest
import websocket

from pytest_thalovant.rig import Frame
from thalovant_conformance import probes
from thalovant_conformance.drivers.base import processes
from thalovant_conformance.live import address, link
from thalovant_conformance.live.journal import Journal

pytestmark = pytest.mark.skipif(
    not all(map(probes.holds, ["ovos-messagebus", "session:active_handlers"])),
    reason="it needs a stack that speaks the specs' topics",
)

RESIDENT = "ovos-skill-hello-world.openvoiceos"
#: `python -m ovos_core`, which would spend most of its time importing other plugins.
CORE = f"""
from ovos_core.__main__ import main
from pytest_thalovant.rig import offering

stages = ["stop", "converse", "fallback", "padacioso"]
only = {{f"opm.transformer.{{kind}}": () for kind in ("text", "metadata", "intent", "typed_slots")}}
only |= {{"opm.pipeline": [f"ovos-{{stage}}-pipeline-plugin" for stage in stages]}}
with offering(only=only | {{"opm.skill": ["{RESIDENT}"]}}):
    main()
"""
HEAD = """
import os, signal, socket, pytest
from ovos_bus_client.message import Message
from thalovant_conformance.drivers.actors.candidates import Fallback
from thalovant_conformance.drivers.calls import call
pytestmark = pytest.mark.clause("MINE-1/1/holds")
"""
CLAUSES = """
[spec]
id = "MINE-1"
title = "Mine"
[[clause]]
id = "MINE-1/1/holds"
level = "MUST"
role = "orchestrator"
observe = "bus"
says = "It holds."
check = "Look."
"""
#: Leaves an intent, a fallback, a schedule and a changed default session, and says so.
HOLDING = """
def test_holding(core):
    core.session_id = "default"
    core.skill().handles("go", samples=["feed the zebra"])
    Fallback(core, 60)
    record = {"id": "x", "event": "a.test.tick", "every": {"seconds": 600}}
    core.emit("ovos.scheduler.schedule", record, skill_id="a.test")
    core.say("feed the zebra", site_id="attic")
    with socket.create_connection(("127.0.0.1", int(os.environ["HOLDING_PORT"]))) as holder:
        holder.sendall(b"%d\\n" % os.getpid())
        holder.recv(1)
    core.say("feed the zebra").none("ovos.stop")

def test_next(core):
    core.say("flibber").one("ovos.intent.unmatched")
"""
#: It would pass on a stack that is gone.
LAST_WORDS = """
def test_holding(core):
    end = core.say("flibber").end
    with socket.create_connection(("127.0.0.1", int(os.environ["HOLDING_PORT"]))) as holder:
        holder.recv(1)
    assert end

def test_next(core):
    core.say("flibber").end
"""


class Device:
    def __init__(self, relay, core):
        self.url, self.core = relay.url, core

    def ask(self, topic, answer, data=None, timeout=processes.PATIENCE, **context):
        with closing(websocket.create_connection(self.url, timeout=timeout)) as bus:
            bus.send(json.dumps({"type": topic, "data": data or {}, "context": context}))
            while (frame := json.loads(bus.recv()))["type"] != answer:
                pass
            return frame

    def has_skills(self):
        try:
            skills = self.ask("ovos.skills.list", "ovos.skills.list.response", timeout=1)
            ready = self.ask("mycroft.skills.is_ready", "mycroft.skills.is_ready.response", None, 1)
        except websocket.WebSocketTimeoutException:
            return False
        return skills["data"]["skills"] and ready["data"]["status"]

    def state(self):
        questions = ["ovos.intent.list", "ovos.skills.list", "ovos.scheduler.list"]
        state = {q: self.ask(q, f"{q}.response", skill_id="a.test")["data"] for q in questions}
        state["session"] = self.ask("ovos.session.sync", "ovos.session.update_default")["data"]
        return state

    @contextmanager
    def overheard(self):
        frames = []

        def listen():
            while (frame := json.loads(bus.recv()))["type"] != "test.over":
                frames.append(frame)

        with closing(websocket.create_connection(self.url)) as bus:
            listening = threading.Thread(target=listen, daemon=True)
            listening.start()
            yield frames
            bus.send(json.dumps({"type": "test.over", "data": {}, "context": {}}))
            listening.join(processes.PATIENCE)


@pytest.fixture(scope="module")
def relay(tmp_path_factory):
    with processes.messagebus(tmp_path_factory.mktemp("bus")) as running:
        yield running


@pytest.fixture(scope="module")
def bare_relay(tmp_path_factory):
    with processes.messagebus(tmp_path_factory.mktemp("bare-bus")) as running:
        yield running


@pytest.fixture(scope="module")
def device(relay, tmp_path_factory):
    """A core with one skill of its own, and only the plugins that start quickly."""
    folder = tmp_path_factory.mktemp("core")
    command = [sys.executable, "-c", CORE]
    with processes.running(command, folder, config=relay.config) as core:
        running = Device(relay, core)
        core.wait_until(running.has_skills, 300)
        yield running


@pytest.fixture
def start(tmp_path, listener):
    """Starts the command, with `source` as one more suite."""
    (tmp_path / "ovos_core.py").write_text(f"open({str(tmp_path / 'imported')!r}, 'w')")
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    env = {"PYTHONPATH": path, "HOLDING_PORT": str(listener.getsockname()[1])}
    started = []

    def begin(device, source, *words):
        for name, text in {
            "clauses/mine-1.toml": CLAUSES,
            "suites/test_mine.py": HEAD + textwrap.dedent(source),
        }.items():
            (tmp_path / name).parent.mkdir()
            (tmp_path / name).write_text(text)
        command = [sys.executable, "-m", "thalovant_conformance", "run", "test_mine.py", *words]
        command += ["--add-suites", tmp_path, "--bus", device.url, "--json", tmp_path / "run.json"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        started.append(subprocess.Popen(command, env=os.environ | env, **pipes))
        return started[-1]

    yield begin
    for process in started:
        process.kill()
        process.communicate()
    assert not (tmp_path / "imported").exists(), "ovos_core was imported"


@pytest.fixture
def finish(tmp_path):
    def wait(process):
        out = process.communicate(timeout=600)[0]
        assert (tmp_path / "run.json").exists(), out
        return process.returncode, out, json.loads((tmp_path / "run.json").read_text())

    return wait


def outcomes(report):
    mine = {n: t for n, t in report["tests"].items() if n.startswith("test_mine.py::")}
    return {name.partition("::test_")[2]: test for name, test in mine.items()}


def test_bus_with_no_core_is_one_error(project, bare_relay):
    done = project.run("--bus", bare_relay.url)

    assert (done.code, done.report) == (2, None)
    assert "has a bus, but no core answered" in done.err


@pytest.mark.parametrize("pads", [True, False])
def test_padding_fills_a_segment_and_changes_no_message(bare_relay, tmp_path, pads):
    frame, heard = Frame("test.padded", {"text": "é "}, {}), []
    place = address.candidates(bare_relay.url)[0]
    with (
        closing(websocket.create_connection(place.url, timeout=processes.PATIENCE)) as other,
        closing(link.Link(place, Journal(tmp_path / "journal"))) as ours,
    ):
        ours.pads = pads
        ours.listeners.append(heard.append)
        ours.send(frame, sender="me")
        while json.loads(text := other.recv())["type"] != frame.topic:
            pass
        assert ours.wait_until(lambda: link.Arrival(frame, "", "me") in heard, processes.PATIENCE)

    assert json.loads(text) == {"type": frame.topic, "data": frame.data, "context": {}}
    assert (len(text) >= 65536) == pads


def test_core_that_only_ends_turns_earns_that_and_no_more(bare_relay, start, finish):
    """As the first version of a core in another language would."""
    spoken_in, sizes = set(), set()

    def serve():
        with suppress(OSError, ValueError, websocket.WebSocketException):
            while True:
                sizes.add(len(text := bus.recv()))
                if (frame := json.loads(text))["type"] == "ovos.utterance.handle":
                    spoken_in.add(frame["context"]["session"]["session_id"])
                    bus.send(json.dumps({**frame, "type": "ovos.utterance.handled", "data": {}}))

    tests = {
        "pipeline_1/test_lifecycle.py::test_entry_topic_starts_a_lifecycle[on_named]": "passed",
        "pipeline_1/test_lifecycle.py::test_entry_topic_starts_a_lifecycle[on_default]": "skipped",
        "pipeline_1/test_lifecycle.py::test_id_is_a_uuid": "failed",
        "stop_1/test_cascade.py::test_silence_does_not_stop_everything[high-on_named]": "skipped",
    }
    bus = websocket.create_connection(bare_relay.url)
    threading.Thread(target=serve, daemon=True).start()
    try:
        _, out, report = finish(start(bare_relay, "", *tests))
    finally:
        bus.abort()
        bus.shutdown()

    assert {name: report["tests"][name]["outcome"] for name in tests} == tests
    assert "Found: a core.\n" in out
    assert "default" not in spoken_in
    assert max(sizes) < 32768, "its socket might not take a padded message"


def test_real_suites_get_the_ledgers_verdicts_and_leave_no_trace(device, start, finish):
    slow_trial = "test_owner_that_only_claimed_another_utterance_has_declined_at_the_ceiling"
    verdicts = {
        "stop_1/test_dispatch.py::test_global_stop_removes_response_mode": "passed",
        "converse_1/test_owner_list.py::test_deregistered_skill_leaves_the_list": "failed",
        f"converse_1/test_trial_match.py::{slow_trial}": "failed",
        "fallback_1/test_poll.py::test_ping_is_a_reply_to_the_utterance": "failed",
        "intent_4/test_queries.py::test_a_latecomer_learns_what_was_registered": "passed",
        "pipeline_1/test_dispatch.py::test_dispatch_is_a_reply": "passed",
        "pipeline_1/test_lifecycle.py::test_first_transformer_sees_the_id": "skipped",
        "scheduler_1/test_requests.py::test_event_must_be_the_owners": "passed",
    }
    before = device.state()

    code, out, report = finish(start(device, "", *verdicts, "--stack", "alpha"))

    assert code == 0, out
    assert out.index("taken on your word") < out.index("will register") < out.index("Found:")
    assert report["mode"]["bus"] == device.url
    for test, outcome in verdicts.items():
        assert {t["outcome"] for name, t in report["tests"].items() if test in name} == {outcome}
    assert report["clauses"]["FALLBACK-1/6.1/ping-is-a-reply"]["status"] == "xfail"
    assert device.state() == before


def test_nothing_goes_green_that_the_stack_did_not_earn(device, start, finish):
    source = """
    def test_earned(core):
        core.say("hello world").one("ovos.intent.unmatched")

    def test_wrong(core):
        core.say("flibber").one("ovos.intent.matched")

    def test_library(core):
        core.say("flibber").end
        assert call(Message, "x").msg_type == "x"

    def test_own_skill(core):
        skill = core.skill()
        skill.handles("go", lambda _: skill.shell.speak("hi"), samples=["feed the zebra"])
        core.say("feed the zebra").some("ovos.utterance.speak")

    def test_silence(core):
        core.emit("test.nothing").none("ovos.stop")

    def test_forbidden(core):
        core.emit("configuration.patch", {"config": {"lang": "de-DE"}})
        core.say("flibber").end

    def test_forbidden_from_a_skill(core):
        skill = core.skill()
        leave = lambda _: skill.shell.bus.emit(Message("skillmanager.keep", {"skill": "x"}))
        skill.handles("go", leave, samples=["feed the zebra"])
        core.say("feed the zebra").end

    def test_missing_stage(core):
        core.say("flibber", pipeline=["ovos-adapt-pipeline-plugin-high"]).end

    def test_setting(core):
        core.configure({"lang": "de-DE"})
        core.say("flibber").end

    def test_log(core):
        core.say("flibber").none("@log")

    def test_timing(core):
        assert getattr(core.say("flibber").end, "at") < 100

    def test_swallowed(core):
        try:
            import ovos_core
        except BaseException:
            core.say("flibber").end

    def test_bench(bench):
        bench.emit("test.nothing")

    def test_no_driver():
        pass

    tries = iter(range(1, 100))

    def test_fickle(core):
        core.say("flibber").end
        assert next(tries) == 0
    """
    with device.overheard() as frames:
        code, out, report = finish(start(device, source))

    tests = outcomes(report)
    assert (tests.pop("earned")["outcome"], tests.pop("wrong")["outcome"]) == ("passed", "failed")
    reasons = {
        "library": "what a call returns",
        "own_skill": "the skill library on this side",
        "silence": "no message of the stack",
        "forbidden": "does not send configuration.patch",
        "forbidden_from_a_skill": "does not send skillmanager.keep",
        "missing_stage": "no stage ovos-adapt-pipeline-plugin answered",
        "setting": "needs a way into the process: it configures",
        "log": "log",
        "timing": "times messages",
        "swallowed": "ovos-core's own code",
        "bench": "starts or calls",
        "no_driver": "starts or calls",
        "fickle": "does not repeat",
    }
    assert tests.keys() == reasons.keys()
    for name, reason in reasons.items():
        assert (tests[name]["outcome"], bool(tests[name].get("unreached"))) == ("skipped", True)
        assert reason in tests[name]["message"]
    topics = {frame["type"] for frame in frames}
    assert "ovos.utterance.handled" in topics
    assert not topics & {"configuration.patch", "skillmanager.keep"}
    assert not [topic for topic in topics if topic.startswith(f"{RESIDENT}:")]
    assert code == 1
    assert "each gap is a `fail`" in out


def test_message_behind_the_last_trace_makes_the_test_run_again(device, start, finish):
    source = f"""
    import contextlib, json, websocket

    tries = []

    def test_late(core):
        tries.append(core.say("flibber").end)
        if len(tries) > 1:
            pytest.fail("it ran again")
        with contextlib.closing(websocket.create_connection({device.url!r})) as bus:
            bus.send(json.dumps(dict(type="test.late", data=dict(), context=dict())))
            while json.loads(bus.recv())["type"] != "test.late":
                pass
    """
    _, _, report = finish(start(device, source))

    assert outcomes(report)["late"]["message"] == "it ran again"


@pytest.mark.parametrize("how", ["ctrl-c", "killed test process"])
def test_stack_is_tidied_after(device, start, finish, listener, how):
    before = device.state()
    with device.overheard() as frames:
        process = start(device, HOLDING)
        with listener.accept()[0] as holder, holder.makefile() as lines:
            tester, during = int(lines.readline()), device.state()
            frames.clear()
            if how == "ctrl-c":
                process.send_signal(signal.SIGINT)
            else:
                os.kill(tester, signal.SIGKILL)
            code, out, _ = finish(process)

    assert code == (130 if how == "ctrl-c" else 1), out
    assert all(during[part] != before[part] for part in before)
    assert device.state() == before
    assert "ovos.skills.fallback.deregister" in {frame["type"] for frame in frames}


def test_core_that_stops_answering_is_one_error_and_ends_the_run(device, start, finish, listener):
    process = start(device, LAST_WORDS)
    with listener.accept()[0] as holder:
        device.core.child.send_signal(signal.SIGSTOP)
        try:
            holder.sendall(b".")
            code, out, report = finish(process)
        finally:
            device.core.child.send_signal(signal.SIGCONT)

    tests = outcomes(report)
    assert (code, report["complete"]) == (1, False)
    assert tests["holding"]["message"].endswith(f"has not answered for {link.PATIENCE} s")
    assert (tests["holding"]["outcome"], tests["next"]["outcome"]) == ("error", "not-run")
    assert "Traceback" not in out
