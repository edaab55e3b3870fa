"""What every service call does alike: logging in, reading a body, and decoding its JSON."""

from __future__ import annotations

import json
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import suppress
from email.message import Message
from functools import partial
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import unquote, unquote_to_bytes, urlsplit

from urllib3.exceptions import HTTPError as Urllib3Error
from urllib3.exceptions import TimeoutError as Urllib3Timeout

MAX_BYTES = 2 * 1024 * 1024
CHUNK_BYTES = 65536


def split_login(url: str) -> tuple[str, str | None]:
    """The URL without its login, which errors would quote, and that login's `Authorization`."""
    parts = urlsplit(url)
    login, at, host = parts.netloc.rpartition("@")
    if not at:
        return url, None
    bare = parts._replace(netloc=host).geturl()
    if not login.strip(":"):
        return bare, None
    pair = login if ":" in login else f"{login}:"
    secret = unquote_to_bytes(pair)
    with suppress(UnicodeEncodeError):
        secret = unquote(pair).encode("latin-1")  # as `requests` sends it
    return bare, f"Basic {b64encode(secret).decode()}"


def is_success(status: Any) -> bool:
    """A stand-in for a response may have no status."""
    return not isinstance(status, int) or 200 <= status < 300


def reason(error: Exception) -> str:
    """What may be logged. An error's text can hold the URL, a header or the question."""
    if isinstance(error, HTTPError):
        status = error.code
    else:
        status = getattr(getattr(error, "response", None), "status_code", 0)
    if not status or not isinstance(status, int):
        return type(error).__name__
    advice = ": configure the address that it redirects to" if 300 <= status < 400 else ""
    return f"status {status}{advice}"


def _chunk_reader(response: Any) -> Callable[[int], bytes]:
    """`read1` returns what has arrived, where `read` waits for the whole chunk."""
    if not hasattr(response, "iter_content"):
        return getattr(response, "read1", response.read)
    if response.raw is None or response.raw.closed:  # `requests` has read it all already
        chunks = iter([response.content])
        return lambda size: next(chunks, b"")
    if not hasattr(response.raw, "release_conn"):  # a plain file, from an adapter of the caller's
        return response.raw.read
    return partial(getattr(response.raw, "read1", response.raw.read), decode_content=True)


def body_chunks(
    response: Any,
    check: Callable[[], object],
    max_bytes: int = MAX_BYTES,
    chunk_bytes: int = CHUNK_BYTES,
) -> Iterator[bytes]:
    """A `urllib` or `requests` body as it arrives, with `check` called before each read.

    Raises `TimeoutError` if it stalls, and `ValueError` if it is cut or too long.
    """
    read_chunk = _chunk_reader(response)
    size = 0
    while True:
        check()
        try:
            chunk = read_chunk(min(chunk_bytes, max_bytes + 1 - size))
        except Urllib3Timeout as error:
            raise TimeoutError("the response stalled") from error
        except (HTTPException, Urllib3Error, ConnectionError) as error:
            raise ValueError("the response was cut short or garbled") from error
        if not chunk:
            break
        size += len(chunk)
        if size > max_bytes:
            raise ValueError(f"the response is longer than {max_bytes} bytes")
        yield chunk
    # `http.client` reports an early end only here: the bytes it was promised and still lacks.
    missing = getattr(response, "length", None)
    if isinstance(missing, int) and missing > 0:
        raise ValueError("the response was cut short")


def content_type(response: Any) -> Message:
    header = Message()
    header["Content-Type"] = str(getattr(response, "headers", {}).get("Content-Type", ""))
    return header


def decode_json(body: bytes, response: Any) -> Any:
    """JSON is Unicode whatever its label. A declared charset counts only for what is not."""
    try:
        try:
            return json.loads(body)
        except UnicodeDecodeError:
            return json.loads(body.decode(content_type(response).get_content_charset("utf-8")))
    except (RecursionError, LookupError) as error:
        raise ValueError("the answer is not usable JSON") from error


def json_object(value: Any) -> dict:
    if not isinstance(value, dict):
        raise ValueError("the answer is not a JSON object")
    return value
