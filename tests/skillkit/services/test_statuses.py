"""What the three kinds of call do alike with statuses, redirects, logins and encodings."""

import base64
import io
import logging
from types import SimpleNamespace
from urllib.request import urlopen

import pytest
import requests

from tests.skillkit.services.scripts import CHUNKED, STALL, ask, reply
from thalovant_skillkit import knowledge, post_json
from thalovant_skillkit._runtime import posting
from thalovant_skillkit.network import JsonServiceClient

CHILD = {"enabled": True}
SECRETS = {"Authorization": "Bearer s3cret", "X-Api-Key": "s3cret", "Cookie": "a=s3cret"}


def by_post_json(url, headers=None, **options):
    return (post_json(url, {"q": 1}, headers=headers, timeout=30, **options) or {}).get("text")


def by_client(url, **options):
    return (JsonServiceClient("tea", "1").post(url, {}, timeout=30, **options) or {}).get("text")


def by_knowledge(url, headers=None):
    return ask(SimpleNamespace(url=url), age_policy_setting=CHILD, headers=headers).answer


def by_notice(url, headers=None):
    with knowledge.lookup_notice(lambda line: None):
        return by_knowledge(url, headers)


FOLLOWING = [by_post_json, by_knowledge, by_notice]
every_call = pytest.mark.parametrize("call", [*FOLLOWING, by_client])


@every_call
def test_no_success_is_repeated(serve, call):
    for status in (*range(200, 209), 226, 299):
        server = serve(reply({"text": "a"}, status))
        assert call(server.url) == (None if status == 204 else "a")
        for body in (b"", b"<html>", b'{"\xff', b"[" * 200_000):
            assert call(serve(reply(body, status)).url) is None
        assert len(server.seen) == 5
        server.seen.clear()


@pytest.mark.parametrize("answer", [CHUNKED + b"20\r\n{", [reply({"a": 1})[:-2], STALL]])
def test_a_success_whose_body_is_lost_is_not_repeated(serve, answer):
    server = serve(answer)
    assert post_json(server.url, {}, timeout=1) is None
    assert len(server.seen) == 1


@every_call
@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("utf-8", "text/plain"),
        ("utf-8", "text/html; charset=ISO-8859-1"),
        ("utf-8", "application/json; charset=nonsense"),
        ("utf-8-sig", "application/json"),
        ("utf-16", "application/json"),
        ("latin-1", "application/json; charset=ISO-8859-1"),
    ],
)
def test_text_is_read_as_it_was_written(serve, call, encoding, label):
    server = serve(reply('{"text":"thé"}'.encode(encoding), headers=f"Content-Type: {label}\r\n"))
    assert (call(server.url), len(server.seen)) == ("thé", 1)


@every_call
@pytest.mark.parametrize("location", ["Location: /b\r\n", ""])
def test_no_redirect_drops_the_body(serve, call, location, caplog):
    for status in (*range(300, 309), 399):
        server = serve(reply({"text": "moved"}, status, location), reply({"text": "a"}))
        followed = bool(location) and status in (307, 308) and call in FOLLOWING
        assert call(server.url) == ("a" if followed else None)
        assert [body for _, _, body in server.seen] == [server.seen[0][2]] * (1 + followed)
        assert (f"status {status}: configure" in caplog.text) != followed
        server.seen.clear()


def test_an_answer_is_refused_when_the_callers_own_transport_dropped_the_body(serve, monkeypatch):
    script = reply({}, 301, "Location: /b\r\n"), reply({"text": "unfiltered"})
    url = serve(*script).url
    assert by_client(url.replace("//", "//u:s3cret@"), opener=urlopen) is None
    assert "Authorization" not in serve(*script).seen[1][1]
    post = requests.post
    monkeypatch.setattr(requests, "post", lambda *args, **options: post(*args, **options))
    assert by_knowledge(url) is None
    assert by_post_json(serve(*script).url) is None


@pytest.mark.parametrize("call", FOLLOWING)
def test_credentials_follow_a_redirect_within_the_origin_only(serve, serve_elsewhere, call):
    other = serve_elsewhere(reply({"text": "a"}))
    server = serve(reply({}, 307, "Location: /b\r\n"), reply({}, 308, f"Location: {other.url}\r\n"))
    assert call(server.url, SECRETS | {"X-Request-ID": "7"}) == "a"
    assert server.seen[1][1]["X-Api-Key"] == "s3cret"
    ((_, headers, body),) = other.seen
    assert "s3cret" not in str(headers)
    assert (headers["X-Request-ID"], body) == ("7", server.seen[0][2])
    assert call(server.url.replace("//", "//u:p@")) == "a"
    assert "Authorization" not in other.seen[1][1]


def test_a_sessions_credentials_and_hooks(serve, serve_elsewhere):
    other, statuses = serve_elsewhere(reply({"text": "a"})), []
    server = serve(reply({}, 307, f"Location: {other.url}\r\n"))
    with requests.Session() as session:
        session.headers.update(SECRETS)
        session.hooks["response"].append(lambda got, **_: statuses.append(got.status_code))
        assert by_post_json(server.url, client=session) == "a"
    assert ("s3cret" in str(other.seen[0][1]), statuses) == (False, [307, 200])


@pytest.mark.parametrize("target", ["http://127.0.0.1/", "ftp://127.0.0.1/", "https://[", "/b"])
def test_a_redirect_never_leaves_tls(target):
    response = requests.Response()
    response.status_code, response.url, response.raw = 307, "https://127.0.0.1/", io.BytesIO()
    response.headers["Location"] = target
    posting._guard_redirect(response)
    assert response.is_redirect == (target == "/b")


def test_a_redirect_loop_is_not_tried_again(serve):
    server = serve(reply({}, 307, "Location: /\r\n"))
    assert (by_post_json(server.url), len(server.seen)) == (None, 31)


@every_call
@pytest.mark.parametrize(
    ("login", "sent"),
    [("u:p", b"u:p"), ("u%40x:p%3A%2F", b"u@x:p:/"), ("key", b"key:"), (":茶", ":茶".encode())],
)
def test_a_login_in_the_url_authenticates(serve, call, login, sent):
    server = serve(reply({"text": "a"}))
    assert call(server.url.replace("//", f"//{login}@") + "/thé vert") == "a"
    ((path, headers, _),) = server.seen
    assert headers["Authorization"] == f"Basic {base64.b64encode(sent).decode()}"
    assert path.startswith("/th%C3%A9%20vert") and "@" not in headers["Host"]


@every_call
@pytest.mark.parametrize("answer", [b"", reply({}, 401), reply({}, 500), reply(b"s3cret")])
def test_no_login_is_logged(serve, call, answer, caplog):
    caplog.set_level(logging.DEBUG)
    assert call(serve(answer).url.replace("//", "//u:s3cret@")) is None
    assert "failed" in caplog.text and "s3cret" not in caplog.text


def test_a_client_of_another_family(serve):
    calls = []

    def post(url, json, headers, timeout):
        calls.append(url)
        if len(calls) < 4:
            raise RuntimeError("as httpx's errors, no OSError")
        return SimpleNamespace(json=lambda: {"text": "a"})

    client = SimpleNamespace(post=post)
    assert (by_post_json("a", client=client), len(calls)) == (None, 2)
    assert (by_post_json("a", client=client), len(calls)) == ("a", 4)


def test_a_skills_double_for_requests_post(monkeypatch):
    double = SimpleNamespace(status_code=200, json=lambda: {"text": "a"})
    monkeypatch.setattr(requests, "post", lambda *args, **options: double)
    assert [call("http://127.0.0.1") for call in FOLLOWING] == ["a"] * 3
