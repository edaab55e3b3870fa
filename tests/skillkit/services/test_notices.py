import json
import threading

import pytest
import requests

from tests.skillkit.services.scripts import CHUNKED, STALL, ask, reply
from thalovant_skillkit import knowledge
from thalovant_skillkit.knowledge import KnowledgeReply, LookupNotice, lookup_notice

STREAM = b"HTTP/1.0 200 OK\r\nContent-Type: application/x-ndjson; charset=utf-8\r\n\r\n"


def line(event, **fields):
    return json.dumps({"event": event, **fields}, ensure_ascii=False).encode() + b"\n"


ANSWER = line("answer", answer={"text": "thé\u2028vert"})


class Listener(list):
    def __init__(self):
        self.heard, self.threads = threading.Event(), set()

    def __call__(self, text):
        self.append(text)
        self.threads.add(threading.current_thread())
        self.heard.set()

    def until_heard(self):
        self.heard.wait(20)


@pytest.fixture
def said(monkeypatch):
    monkeypatch.setattr(knowledge, "NOTICE_DELAY", 60)
    monkeypatch.setattr(knowledge, "WORKING_DELAY", 60)
    with lookup_notice(listener := Listener()):
        yield listener


def ask_service(server, **changes):
    arguments = {"request_payload": {}, "headers": {"accept": "x"}, "timeout": 30} | changes
    return knowledge.ask_service(service_url=server.url, **arguments)


@pytest.mark.parametrize("chunked", [False, True])
def test_a_pending_source_is_named_before_the_answer_and_once_a_turn(serve, said, chunked):
    def sent(piece):
        return b"%x\r\n%s\r\n" % (len(piece), piece) if chunked else piece

    head = CHUNKED[:-2] + b"Content-Type: application/x-ndjson\r\n\r\n" if chunked else STREAM
    first, same = (
        line("source", provider=name, pending=True) for name in ("web-search", "DuckDuckGo")
    )
    server = serve([head, sent(first), said.until_heard, sent(same + b"\r\n" + ANSWER), STALL])
    assert ask(server, lang="fr-CA").answer == ask(server).answer == "thé\u2028vert"
    assert (said, said.threads) == (["D'après DuckDuckGo…"], {threading.current_thread()})
    assert server.seen[0][1].get_all("Accept") == ["application/x-ndjson, application/json"]
    assert knowledge.current_notice().names("web-search")


def test_an_undecided_source_is_named_only_if_the_answer_is_slow(serve, said, monkeypatch):
    undecided = line("source", provider="wikipedia")
    assert ask(serve(STREAM + undecided + ANSWER)).answer
    assert said == []
    monkeypatch.setattr(knowledge, "NOTICE_DELAY", 0.01)
    ready = line("source", provider="arxiv", pending=False)
    assert ask(serve([STREAM, ready, undecided, said.until_heard, ANSWER])).answer
    assert said == ["From Wikipedia…"]


def test_the_working_line_comes_before_even_the_headers(serve, said, monkeypatch):
    monkeypatch.setattr(knowledge, "WORKING_DELAY", 0)
    server = serve([said.until_heard, reply({"text": "a"})])
    assert ask_service(server, lang="xx") == ask_service(server) == {"text": "a"}
    assert (said, knowledge.current_notice().working) == (["Looking it up…"], True)


def test_a_failure_to_speak_costs_no_answer(serve, caplog):
    server = serve(STREAM + line("source", provider="pubmed", pending=True) + ANSWER)
    with lookup_notice(lambda text: 1 / 0):
        assert ask(server).answer
    assert "ZeroDivisionError" in caplog.text
    assert knowledge.current_notice() is None
    assert ask(server).answer
    assert "ndjson" not in server.seen[1][1]["Accept"]


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{\n" + ANSWER,
        b"[]\n" + ANSWER,
        b"{}\n" + ANSWER,
        b"[" * 200_000,
        line("answer", answer="a"),
        line("source", provider=3) + ANSWER,
        line("source", provider="a", pending="yes") + ANSWER,
        line("error", status="bad"),
        b" " * 2**21 + ANSWER,
    ],
    ids=range(10),
)
def test_a_malformed_stream(serve, said, body):
    with pytest.raises(ValueError):
        ask_service(serve(STREAM + body))
    assert ask(serve(STREAM + body)) == KnowledgeReply(None, "")


@pytest.mark.parametrize(
    "answer", [STREAM + line("error", status=404, detail="no"), reply({"detail": "no"}, 404)]
)
def test_an_error_is_raised_as_requests_does(serve, said, answer):
    with pytest.raises(requests.HTTPError) as raised:
        ask_service(serve(answer))
    assert (raised.value.response.status_code, raised.value.response.json()["detail"]) == (
        404,
        "no",
    )
    assert ask(serve(answer)) == KnowledgeReply(None, "no_answer")
    with pytest.raises(requests.Timeout):
        ask_service(serve([STREAM, STALL]), timeout=0.05)


def test_a_streamed_answer_keeps_its_verdict(serve, said):
    answer = line("answer", answer={"text": "", "age_policy": {"filtered": True}})
    server = serve(STREAM + line("progress") + answer)
    assert ask(server, age_policy_setting={"enabled": True}) == KnowledgeReply(None, "blocked")


def test_names_and_lines():
    ids = ("WIKIHOW", "wolfram", "semantic-scholar", "my_own-source")
    names = ["wikiHow", "WolframAlpha", "Semantic Scholar", "My Own Source"]
    assert list(map(knowledge.provider_name, ids)) == names
    assert LookupNotice(print, frozenset({"wolfram"})).names("WolframAlpha")
    assert not LookupNotice(print).names("wolfram")
    assert "<" not in knowledge.notice_text("en", "<break/>{0}")
    languages = ["en", "ca", "de", "es", "eu", "fr", "gl", "hi", "it", "nl", "pt_BR"]
    assert len(set(map(knowledge.working_text, languages))) == 11
    assert all("arXiv" in knowledge.notice_text(lang, "arxiv") for lang in (*languages, None))
    assert knowledge.run_noticing(lambda: 3, lang="en", mode="a", delay=1) == 3
