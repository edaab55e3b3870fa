"""`run --bus` with no stack behind it: what may leave, and what is refused at the door."""

import base64
import hashlib
import json
import socket
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from pytest_thalovant.rig import Frame
from thalovant_conformance.judging import catalogue, gate
from thalovant_conformance.judging.verdict import ANSWER, WAY_IN, Result
from thalovant_conformance.live import address, outbound
from thalovant_conformance.live.intrusions import Intrusions
from thalovant_conformance.live.journal import Journal
from thalovant_conformance.live.link import Link
from thalovant_conformance.live.residents import Residents

MINE = {"skill_id": "a.test"}
HARMFUL = [
    *("ovos.pip.install", "ovos.pip.uninstall", "ovos.skills.install", "ovos.skills.uninstall"),
    *("configuration.patch", "configuration.updated", "configuration.patch.clear"),
    *("system.shutdown", "system.reboot", "system.factory.reset", "system.mycroft.service.restart"),
    *("skillmanager.deactivate", "skillmanager.keep", "intent.service.pipelines.reload"),
    *("mycroft.skills.shutdown", "mycroft.volume.set", "mycroft.mic.mute", "ovos.language.force"),
    *("ovos.session.update_default", "ovos.session.sync", "clear_context"),
    *(
        "ovos-skill-alerts.openvoiceos:CancelAlert",
        "ovos.pip.install.a.test.x",
        "a.topic.of.tomorrow",
    ),
]


@pytest.mark.parametrize("topic", HARMFUL)
def test_harmful_topic_may_not_leave_even_from_a_test_skill(topic):
    with pytest.raises(outbound.ForbiddenError):
        outbound.check(Frame(topic, MINE, MINE))


def test_no_topic_of_the_installers_spec_may_leave():
    shapes = catalogue.load().specs["INSTALL-1"].shapes
    topics = [shape.name for shape in shapes if shape.kind == "topic"]

    assert topics
    for topic in topics:
        with pytest.raises(outbound.ForbiddenError):
            outbound.check(Frame(topic, MINE, MINE))


@pytest.mark.parametrize(
    ("topic", "data", "context"),
    [
        ("ovos.skill.deregister", {"skill_id": "weather"}, MINE),
        ("ovos.skill.deregister", {}, {"skill_id": "weather"}),
        ("ovos.skill.deregister", {}, {}),
        ("detach_skill", {"skill_id": ""}, MINE),
        ("detach_intent", {"intent_name": "weather:today"}, MINE),
        ("padatious:register_intent", {"name": "weather:today"}, MINE),
        ("ovos.intent.disable", {"skill_id": ["a.test"]}, MINE),
        ("ovos.scheduler.cancel", {"id": "x"}, {"skill_id": "*"}),
    ],
)
def test_only_a_test_skill_may_be_changed(topic, data, context):
    outbound.check(Frame(topic, MINE, MINE))
    with pytest.raises(outbound.ForbiddenError):
        outbound.check(Frame(topic, data, context))


@pytest.mark.parametrize("session", ["text", [], {"lang": "en-US", "secondary_langs": ["en-US"]}])
def test_session_that_a_real_skill_would_choke_on_may_not_leave(session):
    outbound.check(Frame("ovos.utterance.handle", {}, {"session": {}}))
    with pytest.raises(outbound.ForbiddenError, match="malformed session"):
        outbound.check(Frame("ovos.utterance.handle", {}, {"session": session}))


def test_journal_takes_each_thing_back_once_in_its_own_session_and_the_latest_first(tmp_path):
    attic = {**MINE, "session": {"session_id": "attic"}}
    journal = Journal(tmp_path / "journal")
    for topic, data, context in [
        ("ovos.intent.register.template", MINE, attic),
        ("ovos.entity.register", MINE, attic),
        ("ovos.intent.list", {}, attic),
        ("ovos.fallback.register", {"skill_id": "b.test", "priority": 60}, {}),
        ("ovos.scheduler.schedule", {"id": "x", "every": {"seconds": 1}}, MINE),
    ]:
        journal.add(outbound.undoing(Frame(topic, data, context)))

    pending = Journal(tmp_path / "journal").pending()

    assert [(f.topic, f.data, outbound.session_id_of(f)) for f in pending] == [
        ("ovos.scheduler.cancel", {**MINE, "id": "x"}, "default"),
        ("ovos.fallback.deregister", {"skill_id": "b.test"}, "default"),
        ("ovos.skill.deregister", MINE, "attic"),
    ]
    for frame in pending:
        outbound.check(frame)


@pytest.mark.parametrize("session", [{"session_id": "a"}, {"blacklisted_skills": ["a.test"]}])
def test_stacks_own_skills_are_barred_where_the_test_does_not_see_it(session):
    residents = Residents(["weather"])

    barred = residents.barred_from(session)

    assert "weather" in barred["blacklisted_skills"]
    assert residents.taken_out_of(Frame("x", {}, {"session": barred})).context["session"] == session


@pytest.mark.parametrize(
    ("topic", "data", "mark", "sign"),
    [
        ("a.test:go", {"utterances": ["go!"]}, "second", ""),
        ("a.test:go", {"utterances": ["go"]}, "second", "rewrote"),
        ("earlier.test:go", {}, "second", "an earlier test"),
        ("ovos.utterance.handle", {}, "", "somebody else"),
    ],
)
def test_another_hand_in_a_turn_is_noticed(topic, data, mark, sign):
    intrusions = Intrusions()
    intrusions.note_sent(Frame("ovos.intent.register.template", MINE, {}), "first")
    for turn, said in (("first", "go"), ("second", "go!")):
        intrusions.note_sent(Frame("ovos.utterance.handle", {"utterances": [said]}, {}), turn)

    shown = intrusions.shown_by(Frame(topic, data, {}), mark)

    assert sign in shown
    assert bool(shown) == bool(sign)


@pytest.mark.parametrize(("lacked", "kinds"), [(WAY_IN, []), (ANSWER, [gate.STOPS_RUNNING])])
def test_gate_counts_a_part_that_does_not_answer_as_broken(lacked, kinds):
    result = Result("f::t", ["C"], "skipped", unreached=lacked)

    assert [finding.kind for finding in gate.findings([result], [], skips=())] == kinds


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"ws://127.0.0.1:{held.getsockname()[1]}/core"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-n", "2"], "drop -n"),
        (["--no-topic-mirror"], "would reconfigure"),
        (["--gate"], "add --stack or --gaps"),
        (["--component", "ovos-core"], "use --spec"),
        (["--engine", "ovos-padatious-pipeline-plugin"], "can judge are"),
        ([], "no bus answers at ws://127.0.0.1"),
    ],
)
def test_what_cannot_work_is_exit_2_and_no_report(project, closed_port, words, cause):
    done = project.run("--bus", closed_port, *words)

    assert (done.code, done.report) == (2, None)
    assert cause in done.err
    assert done.err.count("\n") == 1


@pytest.mark.parametrize(
    "url", ["", "127.0.0.1:8181", "http://127.0.0.1/", "ws://127.0.0.1:x/", "ws://a:b@127.0.0.1/"]
)
def test_address_that_is_none_is_refused_with_the_form(project, url):
    done = project.run("--bus", url)

    assert done.code == 2
    assert "ws://HOST:PORT/core" in done.err


@pytest.mark.parametrize("status", [200, 404, 302])
def test_web_server_is_no_bus_and_its_redirect_is_not_followed(project, listener, status):
    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.send_header("Location", f"ws://127.0.0.1:{listener.getsockname()[1]}/core")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Page) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        done = project.run("--bus", f"ws://127.0.0.1:{server.server_port}/core")

    assert done.code == 2
    assert "no bus answers" in done.err
    listener.setblocking(False)
    with pytest.raises(BlockingIOError), closing(listener.accept()[0]):
        pass


def test_link_leaves_with_the_closing_handshake(tmp_path):
    """ovos-messagebus drops the sender of a message that it cannot hand to a vanished client."""
    received = []

    class Bus(BaseHTTPRequestHandler):
        def do_GET(self):
            key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
            accept = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
            self.wfile.write(
                b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                + f"Sec-WebSocket-Accept: {accept}\r\n\r\n".encode()
            )
            received.append(self.rfile.read(1))

    with HTTPServer(("127.0.0.1", 0), Bus) as server:
        serving = threading.Thread(target=server.handle_request, daemon=True)
        serving.start()
        place = address.candidates(f"ws://127.0.0.1:{server.server_port}/core")[0]
        Link(place, Journal(tmp_path / "journal")).close()
        serving.join()

    assert received == [b"\x88"], "a close frame"


def test_live_report_is_named_so_and_may_not_edit_a_known_ledger(project):
    project.ledger("alfa", name="gaps/known.toml")
    path = project.report({"alfa": "passed"}, ledgers=["gaps/known.toml"], bus="ws://device/core")

    done = project.cli("update-gaps", path)

    assert json.loads(path.read_text())["stack"]["packages"] == {}
    assert done.code == 2
    assert "one (live)" in done.err
