"""Service calls that have to fit in the time a listener will wait."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from email.message import Message
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request

from requests.utils import requote_uri

from thalovant_skillkit._runtime import arguments, replies
from thalovant_skillkit._runtime.log import LOG
from thalovant_skillkit._runtime.transport import watched_opener
from thalovant_skillkit.service import request_headers
from thalovant_skillkit.sessions import SessionStateStore

__all__ = ["JsonServiceClient", "RequestBudget"]

_MAX_COOLDOWNS = 128


class RequestBudget:
    """One deadline for several calls. Each thread, or each task, has its own."""

    def __init__(self, *, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._deadline: ContextVar[float | None] = ContextVar("deadline", default=None)

    @property
    def deadline(self) -> float | None:
        """When the time is up, on the budget's clock; `None` outside any `limit`."""
        return self._deadline.get()

    @deadline.setter
    def deadline(self, value: float | None) -> None:
        self._deadline.set(value)

    @contextmanager
    def limit(self, seconds: float) -> Iterator[RequestBudget]:
        """Allow the block `seconds`, or what is left of an outer limit if that is less."""
        deadline = self._clock() + arguments.finite("the limit", seconds)
        outer = self.deadline
        token = self._deadline.set(deadline if outer is None else min(deadline, outer))
        try:
            yield self
        finally:
            self._deadline.reset(token)

    def remaining(self) -> float:
        """The seconds left: zero at least, and infinite outside any `limit`."""
        deadline = self.deadline
        return math.inf if deadline is None else max(0.0, deadline - self._clock())

    def timeout(self, preferred: float) -> float:
        """The timeout for the next call. Raises `TimeoutError` if no time is left."""
        allowed = min(arguments.seconds("timeout", preferred), self.remaining())
        if allowed <= 0:
            raise TimeoutError("the request budget is spent")
        return allowed

    def _check(self) -> None:
        self.timeout(1)

    def read(
        self,
        response: Any,
        *,
        max_bytes: int = replies.MAX_BYTES,
        chunk_bytes: int = replies.CHUNK_BYTES,
    ) -> bytes:
        """The whole body of a `urllib` or `requests` response.

        Raises `TimeoutError` when time runs out, and `ValueError` if the body is cut or too long.
        """
        arguments.positive_int("max_bytes", max_bytes)
        arguments.positive_int("chunk_bytes", chunk_bytes)
        return b"".join(replies.body_chunks(response, self._check, max_bytes, chunk_bytes))


class JsonServiceClient:
    """Posts JSON once, and leaves a URL that failed alone for `cooldown` seconds."""

    def __init__(
        self,
        skill_name: str,
        skill_version: str,
        *,
        budget: RequestBudget | None = None,
        cooldown: float = 30,
        max_bytes: int = replies.MAX_BYTES,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._identity = skill_name, skill_version, f"{skill_name}/{skill_version}"
        self._budget = budget or RequestBudget(clock=clock)
        self._max_bytes = arguments.positive_int("max_bytes", max_bytes)
        arguments.seconds("cooldown", cooldown, allow_zero=True)
        self._cooling = SessionStateStore[bool](_MAX_COOLDOWNS, cooldown, clock)

    def post(
        self,
        url: str,
        payload: dict,
        *,
        timeout: float = 2.4,
        opener: Callable[..., Any] | None = None,
    ) -> dict | None:
        """The JSON object that the service answers, or `None`. `opener` stands in for `urlopen`."""
        if not url or url in self._cooling:
            return None
        # Neither of these is the service's fault, so neither starts a cooldown.
        try:
            body = json.dumps(payload, allow_nan=False).encode()
        except (TypeError, ValueError, RecursionError) as error:
            LOG.warning("%s: the payload is not JSON: %s", self._identity[0], error)
            return None
        try:
            timeout = self._budget.timeout(timeout)
        except TimeoutError:
            return None

        try:
            return self._exchange(url, body, timeout, opener)
        except (OSError, ValueError, HTTPException) as error:
            LOG.warning(
                "%s: a service request failed: %s", self._identity[0], replies.reason(error)
            )
            self._cooling[url] = True
            return None

    def _exchange(
        self, url: str, body: bytes, timeout: float, opener: Callable[..., Any] | None
    ) -> dict:
        headers = request_headers(*self._identity)
        headers["Content-Type"] = headers["Accept"] = "application/json"
        url, login = replies.split_login(url)
        if not url.isascii() or " " in url:
            parts = urlsplit(url.strip())
            quoted = parts._replace(path=requote_uri(parts.path), query=requote_uri(parts.query))
            url = quoted.geturl()
        request = Request(url, body, headers, method="POST")
        url = request.full_url
        if login:
            request.add_unredirected_header("Authorization", login)
        send = opener or watched_opener(self._budget._check)
        with send(request, timeout=timeout) as response:
            status = getattr(response, "status", 200)
            if isinstance(response, HTTPResponse) and getattr(response, "url", url) != url:
                status = 302  # the caller's opener has followed a redirect, as a GET
            if not replies.is_success(status):
                raise HTTPError(url, status, "not a success", Message(), None)
            answer = self._budget.read(response, max_bytes=self._max_bytes)
            return replies.json_object(replies.decode_json(answer, response))
