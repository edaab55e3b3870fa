"""Answers HTTP requests in a server's place, below what the clients do with an answer."""

from __future__ import annotations

import http.client
import importlib
import importlib.util
import io
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple
from unittest import mock


class HttpAnswer(NamedTuple):
    #: None is a server that takes the request and never answers.
    status: int | None
    content_type: str = "text/plain"
    body: bytes = b""


#: Given the host and the port. None lets the request go its way.
HttpServer = Callable[[str, int], HttpAnswer | None]


class _Silence(io.BytesIO):
    def readline(self, size: int | None = -1) -> bytes:
        raise TimeoutError("timed out")


class _AnsweredSocket:
    def __init__(self, answer: HttpAnswer) -> None:
        self._answer = answer

    def makefile(self, *args: Any, **kwargs: Any) -> io.BytesIO:
        if (answer := self._answer).status is None:
            return _Silence()
        head = (
            f"HTTP/1.1 {answer.status} {http.HTTPStatus(answer.status).phrase}\r\n"
            f"Content-Type: {answer.content_type}\r\nContent-Length: {len(answer.body)}\r\n"
            "Connection: close\r\n\r\n"
        )
        return io.BytesIO(head.encode() + answer.body)

    def _ignore(self, *args: Any) -> None:
        pass

    sendall = settimeout = setsockopt = shutdown = close = _ignore


@contextmanager
def answering_http(server: HttpServer) -> Iterator[None]:
    """For `urllib`, `http.client`, `requests`, `urllib3` and `httpx`."""
    with ExitStack() as patches:
        for name in ("http.client", "urllib3.connection"):
            if importlib.util.find_spec(name.partition(".")[0]):
                module = importlib.import_module(name)
                for owner in (module.HTTPConnection, module.HTTPSConnection):
                    connect = _connecting(server, owner.connect)
                    patches.enter_context(mock.patch.object(owner, "connect", connect))
        httpx = importlib.util.find_spec("httpx") and importlib.import_module("httpx")
        # The prereleases of httpx 1 are another library, which stays offline.
        if hasattr(httpx, "HTTPTransport"):
            _answer_httpx(patches, server, httpx)
        yield


def _connecting(server: HttpServer, real: Any) -> Callable[[Any], None]:
    def connect(connection: Any) -> None:
        answer = server(connection.host, connection.port)
        if answer is None:
            real(connection)
        else:
            connection.sock, connection.is_verified = _AnsweredSocket(answer), True

    return connect


def _answer_httpx(patches: ExitStack, server: HttpServer, httpx: Any) -> None:
    def response_to(request: Any) -> Any:
        url = request.url
        answer = server(url.host, url.port or (443 if url.scheme == "https" else 80))
        if answer is None:
            return None
        if answer.status is None:
            raise httpx.ReadTimeout("timed out", request=request)
        headers = {"Content-Type": answer.content_type}
        return httpx.Response(answer.status, headers=headers, stream=httpx.ByteStream(answer.body))

    real = httpx.HTTPTransport.handle_request
    real_async = httpx.AsyncHTTPTransport.handle_async_request

    def handle(transport: Any, request: Any) -> Any:
        return response_to(request) or real(transport, request)

    async def handle_async(transport: Any, request: Any) -> Any:
        return response_to(request) or await real_async(transport, request)

    patches.enter_context(mock.patch.object(httpx.HTTPTransport, "handle_request", handle))
    patches.enter_context(
        mock.patch.object(httpx.AsyncHTTPTransport, "handle_async_request", handle_async)
    )
