import gzip
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.request import urlopen

import pytest
import requests

from tests.skillkit.services.scripts import CHUNKED, STALL, ask, reply
from thalovant_skillkit import knowledge, post_json
from thalovant_skillkit.knowledge import KnowledgeReply
from thalovant_skillkit.network import JsonServiceClient, RequestBudget

FAULTS = {
    "bad status line": b"nonsense\r\n\r\n",
    "no answer": b"",
    "cut chunk": CHUNKED + b'20\r\n{"text":"a"}',
    "cut body": b'HTTP/1.0 200 OK\r\nContent-Length: 99\r\n\r\n{"text":"a"}',
    "not JSON": reply(b"<html>"),
    "not UTF-8": reply(b'{"\xff'),
    "too deep": reply(b"[" * 200_000),
    "server error": reply({"text": "a"}, 500),
}
UNUSABLE = {
    **FAULTS,
    "not an object": reply([1]),
    "oversized": reply({"text": "a" * 2**21}),
    "refused": reply({"text": "a"}, 429),
}


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def test_limits_nest_restore_and_stay_in_their_thread():
    clock = Clock()
    budget = RequestBudget(clock=clock)
    with budget.limit(2):
        with pytest.raises(KeyError), budget.limit(1):
            assert budget.timeout(5) == 1
            raise KeyError
        with budget.limit(9), ThreadPoolExecutor(1) as other_thread:
            assert (budget.remaining(), budget.timeout(0.5)) == (2, 0.5)
            assert other_thread.submit(budget.timeout, 7).result() == 7
        clock.now = 3
        with pytest.raises(TimeoutError):
            budget.timeout(1)
    assert budget.deadline is None
    budget.deadline = 4
    assert budget.remaining() == 1


@pytest.mark.parametrize(
    "get",
    [urlopen, requests.get, lambda url: requests.get(url, stream=True)],
    ids=["urllib", "requests", "stream"],
)
def test_read_gives_the_whole_body_or_raises(serve, get):
    url = serve(reply(b"12345")).url
    with get(url) as response:
        assert RequestBudget().read(response, max_bytes=5, chunk_bytes=2) == b"12345"
    with get(url) as response, pytest.raises(ValueError, match="longer than 4"):
        RequestBudget().read(response, max_bytes=4)


def test_read_does_not_wait_for_a_full_chunk(serve):
    budget = RequestBudget(clock=iter([0, 0, 5]).__next__)
    url = serve([reply(b"12345")[:-4], STALL]).url
    with (
        urlopen(url, timeout=30) as response,
        budget.limit(1),
        pytest.raises(TimeoutError, match="budget"),
    ):
        budget.read(response)


def test_the_client_identifies_itself_and_caches_nothing(serve):
    server = serve(reply({"n": 1}), reply({"n": 2}))
    client = JsonServiceClient("tea", "1.2")
    assert client.post(server.url, {"q": "thé"}, timeout=30) == {"n": 1}
    assert client.post(server.url, {"q": "thé"}, timeout=30, opener=urlopen) == {"n": 2}
    (_, first, payload), (_, second, _) = server.seen
    assert payload == {"q": "thé"}
    names = ("User-Agent", "X-Thalovant-Skill", "X-Thalovant-Skill-Version", "Accept")
    assert [first[name] for name in names] == ["tea/1.2", "tea", "1.2", "application/json"]
    assert first["X-Request-ID"].startswith("tea-")
    assert first["X-Request-ID"] != second["X-Request-ID"]


@pytest.mark.parametrize("fault", [*UNUSABLE, "redirect"])
def test_a_fault_gives_none_and_cools_only_that_url(serve, fault):
    clock = Clock()
    server = serve(UNUSABLE.get(fault, reply({}, 302, "Location: /b\r\n")), reply({"ok": 1}))
    client = JsonServiceClient("tea", "1", clock=clock)
    assert client.post(server.url + "/a", {}, timeout=30) is None
    assert client.post(server.url + "/a", {}, timeout=30) is None
    assert len(server.seen) == 1
    assert client.post(server.url + "/b", {}, timeout=30) == {"ok": 1}
    clock.now = 30
    assert client.post(server.url + "/a", {}, timeout=30) == {"ok": 1}


def test_the_callers_own_faults_start_no_cooldown(serve):
    server, budget = serve(reply({"ok": 1})), RequestBudget()
    client = JsonServiceClient("tea", "1", budget=budget)
    assert client.post("", {}) is None
    assert client.post(server.url, {"when": object()}) is None
    with budget.limit(0):
        assert client.post(server.url, {}) is None
    assert server.seen == []
    assert client.post(server.url, {}, timeout=30) == {"ok": 1}


@pytest.mark.parametrize(
    "start",
    [b"HTTP/1.0 200 OK\r\nX-Slow: ", reply(b" " * 999)[:-999], CHUNKED + b"1;"],
    ids=["header", "body", "chunk size"],
)
def test_a_trickle_is_given_up_at_the_first_byte_past_the_deadline(serve, start):
    clock, late = Clock(), threading.Event()
    budget = RequestBudget(clock=clock)

    def time_passes():
        clock.now = 1000
        late.set()

    server = serve([start, time_passes, b"a", STALL])
    client = JsonServiceClient("tea", "1", budget=budget)

    def post():
        with budget.limit(500):
            return client.post(server.url, {}, timeout=500)

    with ThreadPoolExecutor(1) as pool:
        try:
            assert pool.submit(post).result(timeout=20) is None
        finally:
            server.finished.set()
    assert late.is_set()


@pytest.mark.parametrize("answer", [[STALL], [reply({"text": "a"})[:-2], STALL]])
def test_a_stalled_server_times_out(serve, answer):
    server = serve(answer)
    assert JsonServiceClient("tea", "1").post(server.url, {}, timeout=0.05) is None
    assert post_json(server.url, {}, timeout=0.05, attempts=1) is None
    assert ask(server, timeout=0.05) == KnowledgeReply(None, "")


def test_nobody_listening_and_urls_that_are_not_http(serve, tmp_path):
    (tmp_path / "a.json").write_text("{}")
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        closed = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        for url in (closed, "nonsense", (tmp_path / "a.json").as_uri()):
            assert JsonServiceClient("tea", "1").post(url, {}) is None
            assert post_json(url, {}) is None
            assert ask(serve(b""), service_url=url) == KnowledgeReply(None, "")


@pytest.mark.parametrize("fault", ["bad status line", "no answer", "server error"])
def test_post_json_retries_a_fault(serve, fault):
    server = serve(FAULTS[fault], FAULTS[fault], FAULTS[fault], reply([1]))
    assert post_json(server.url, {}, timeout=30) is None
    assert post_json(server.url, {}, timeout=30) == [1]
    assert len(server.seen) == 4


@pytest.mark.parametrize(("status", "attempts"), [(404, 3), (429, 3), (503, 0)])
def test_post_json_asks_once(serve, status, attempts):
    server = serve(reply({}, status))
    assert post_json(server.url, {}, attempts=attempts, timeout=30) is None
    assert len(server.seen) == 1


def test_the_knowledge_request(serve):
    body = gzip.compress(b'{"text": " Because. ", "augmented": true}')
    server = serve(reply(body, headers="Content-Encoding: gzip\r\n"), reply({"text": "So."}))
    answer = ask(server, age_policy_setting={"enabled": True, "audience_under_age": "16"})
    assert (answer.answer, answer.policy, answer.provenance) == ("Because.", "", "llm-augmented")
    assert ask(server).provenance == "source"
    assert ask(server, using=knowledge.knowledge_answer) == ("So.", "")
    path, headers, payload = server.seen[0]
    assert (path, headers["X-Test"]) == ("/v1/knowledge/answer", "1")
    assert payload.pop("age_policy") == {"enabled": True, "audience_under_age": 16}
    expected = {"prompt": "why", "lang": "en-US", "mode": "facts", "augmentation": "auto"}
    assert payload == server.seen[1][2] == expected | {"max_sources": 1}


DOWN = {"filtered": True, "reason": "classifier_unavailable"}


@pytest.mark.parametrize(
    ("status", "verdict", "without_policy", "with_policy"),
    [
        (200, None, ("a", ""), ("a", "")),
        (200, {"filtered": False}, ("a", ""), ("a", "")),
        (200, {"filtered": True, "reason": "adult"}, ("a", "blocked"), ("a", "blocked")),
        (200, DOWN, (None, "unavailable"), (None, "unavailable")),
        (200, DOWN | {"filtered": False}, ("a", ""), (None, "unavailable")),
        (200, "garbled", ("a", ""), (None, "unavailable")),
        (200, {"filtered": None}, ("a", ""), (None, "unavailable")),
        (503, DOWN, (None, ""), (None, "unavailable")),
        (404, None, (None, "no_answer"), (None, "no_answer")),
    ],
)
def test_policy_outcomes(serve, status, verdict, without_policy, with_policy):
    server = serve(reply({"text": "a", "age_policy": verdict}, status))
    assert ask(server) == KnowledgeReply(*without_policy)
    assert ask(server, age_policy_setting={"enabled": True}) == KnowledgeReply(*with_policy)


@pytest.mark.parametrize("fault", UNUSABLE)
def test_a_knowledge_fault_is_no_answer_and_no_retry(serve, fault):
    server = serve(UNUSABLE[fault])
    answer = ask(server)
    assert (answer, answer.provenance, len(server.seen)) == (KnowledgeReply(None, ""), None, 1)


@pytest.mark.parametrize(
    "setting",
    [True, "on", {"enabled": "true"}, {"audience_under_age": 13}]
    + [{"enabled": True, "audience_under_age": age} for age in (12, 13.0, " 13", True, None)],
)
def test_an_unclear_age_policy_fails_closed_without_asking(serve, setting):
    server = serve(reply({"text": "a"}))
    assert ask(server, age_policy_setting=setting) == KnowledgeReply(None, "unavailable")
    assert ask(server, prompt=" ") == ask(server, service_url="") == KnowledgeReply(None, "")
    assert server.seen == []


def test_settings():
    assert knowledge.parse_age_policy({"enabled": False, "audience_under_age": 3}) is None
    assert knowledge.parse_age_policy({"enabled": True})["audience_under_age"] == 13
    values = (True, " Always ", False, "none", "source-only", None, "maybe")
    modes = ["on", "on", "off", "off", "off", "auto", "auto"]
    assert list(map(knowledge.normalize_ai_augmentation, values)) == modes
