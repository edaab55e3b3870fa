"""The knowledge service's reply, plain or streamed, as a series of events."""

from __future__ import annotations

import io
import json
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import requests

from thalovant_skillkit._runtime import posting, replies

NDJSON = "application/x-ndjson"


class Source(NamedTuple):
    provider: str
    pending: bool | None


def events(
    url: str, payload: dict, headers: Any, timeout: Any, **for_stand_ins: Any
) -> Iterator[Source | dict]:
    """Any number of sources, and then the answer."""
    with posting.posted(requests, url, payload, headers, timeout, **for_stand_ins) as response:
        is_real = isinstance(response, requests.Response)
        if is_real and not replies.is_success(response.status_code):
            raise _failure(response, _error_body(response, timeout))
        posting.raise_unless_success(response)
        if replies.content_type(response).get_content_type() == NDJSON:
            lines = _lines(_chunks(response, timeout)) if is_real else response.iter_lines()
            yield from _streamed(lines, response)
        elif is_real:
            body = b"".join(_chunks(response, timeout))
            yield replies.json_object(replies.decode_json(body, response))
        else:
            yield replies.json_object(posting.whole_json(response))


def _chunks(response: requests.Response, timeout: Any) -> Iterator[bytes]:
    seconds = timeout[1] if isinstance(timeout, tuple) else timeout
    started = time.monotonic()

    def check() -> None:
        if seconds is not None and time.monotonic() - started > seconds:
            raise TimeoutError

    try:
        yield from replies.body_chunks(response, check)
    except TimeoutError as error:
        raise requests.ReadTimeout("the answer took too long") from error


def _error_body(response: requests.Response, timeout: Any) -> bytes:
    with suppress(OSError, ValueError):
        return b"".join(_chunks(response, timeout))
    return b""


def _failure(sent: Any, body: bytes, status: int | None = None) -> requests.HTTPError:
    """An error whose response can still be read once the connection is closed."""
    response = requests.Response()
    for name in ("status_code", "reason", "url", "headers", "encoding", "request"):
        setattr(response, name, getattr(sent, name, None))
    response.status_code = response.status_code if status is None else status
    response.raw = io.BytesIO(body)
    return posting.status_error(response)


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    line = bytearray()
    for chunk in chunks:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield bytes(line + end)
            line.clear()
        line += rest
    yield bytes(line)


def _streamed(lines: Iterable[bytes], response: Any) -> Iterator[Source | dict]:
    for line in lines:
        if not line.strip():
            continue
        event = replies.json_object(replies.decode_json(line, response))
        match event:
            case {"event": "answer", "answer": dict(answer)}:
                yield answer
                return
            case {"event": "source", "provider": str(provider)} if isinstance(
                event.get("pending"), bool | None
            ):
                yield Source(provider, event.get("pending"))
            case {"event": "error", "status": int(status)}:
                error = _failure(response, json.dumps(event).encode(), status)
                error.args = (f"{error}: {event.get('detail', '')}",)
                raise error
            case {"event": str(kind)} if kind not in ("answer", "source", "error"):
                pass  # of a newer service
            case _:
                raise ValueError("a line of the answer is malformed")
    raise ValueError("the stream ended with no answer")
