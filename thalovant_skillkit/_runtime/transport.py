"""One HTTP exchange that consults a deadline before every read from the socket."""

from __future__ import annotations

import io
from collections.abc import Callable
from http.client import HTTPResponse
from typing import Any
from urllib import request as urllib_request


class _WatchedStream(io.RawIOBase):
    def __init__(self, stream: Any, check: Callable[[], None]) -> None:
        self._stream = stream
        self._check = check

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._check()
        return self._stream.readinto(buffer)

    def close(self) -> None:
        self._stream.close()
        super().close()


class _WatchedHandler(urllib_request.HTTPHandler, urllib_request.HTTPSHandler):
    def __init__(self, check: Callable[[], None]) -> None:
        super().__init__()
        self._check = check

    def do_open(self, http_class: Any, req: Any, **options: Any) -> HTTPResponse:
        def response(*args: Any, **kwargs: Any) -> HTTPResponse:
            made = HTTPResponse(*args, **kwargs)
            made.fp = io.BufferedReader(_WatchedStream(made.fp.detach(), self._check))
            return made

        def connection(*args: Any, **kwargs: Any) -> Any:
            made = http_class(*args, **kwargs)
            made.response_class = response
            return made

        return super().do_open(connection, req, **options)


def watched_opener(check: Callable[[], None]) -> Callable[..., Any]:
    """Like `urlopen`, for HTTP and HTTPS only, returning every status and following no redirect.

    `http.client` reads headers and chunk sizes a line at a time, so a server that trickles them
    would outlast any check made between its calls.
    """
    opener = urllib_request.OpenerDirector()
    opener.add_handler(urllib_request.ProxyHandler())
    opener.add_handler(urllib_request.UnknownHandler())
    opener.add_handler(_WatchedHandler(check))
    return opener.open
