"""A common-query skill that answers as told, in the dialect in which it is asked."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ovos_bus_client.message import Message

from ..base.bench import Bench

PING, PONG = "ovos.common_query.ping", "ovos.common_query.pong"
REQUEST, RESPONSE = "ovos.common_query.request", "ovos.common_query.response"
OLD_REQUEST, OLD_RESPONSE = "question:query", "question:query.response"

NEVER = float("inf")


def speaks_old_dialect(bench: Bench) -> bool:
    """Whether the plugin on the bench takes its answers on the topic that precedes the spec's."""
    return not bench.bus.ee.listeners(RESPONSE)


class Contestant:
    """Claims every question, and answers `answer` with `conf` after `after` seconds.

    `answer` may be a function of the request; None declines. `pong` holds fields for its pong,
    or is None for silence. `pong_context` and `context` are laid over those of its pong and its
    response, where None removes a key. `gave` is noted as it responds.
    """

    def __init__(
        self,
        bench: Bench,
        answer: str | Callable[[Message], str] | None,
        conf: float = 0.8,
        *,
        after: float = 0,
        pong: Mapping[str, Any] | None = {},
        pong_after: float = 0,
        pong_context: Mapping[str, Any] | None = None,
        context: Mapping[str, Any] | None = None,
    ) -> None:
        self.id = f"{bench.fresh('wiki')}.test"
        self.gave = f"@{self.id}.gave"
        self._bench = bench
        self._answer, self._conf, self._after = answer, conf, after
        self._pong, self._pong_after = pong, pong_after
        self._pong_context, self._context = pong_context or {}, context or {}
        bench.on(PING, self._on_ping)
        bench.on(REQUEST, self._on_request)
        bench.on(OLD_REQUEST, self._on_old_request)
        bench.when_started(self._enrol)

    def respond(self, request: Message) -> None:
        """Answer a request now, whoever it was for."""
        old = request.msg_type == OLD_REQUEST
        key = "phrase" if old else "utterance"
        data = {key: request.data[key], "skill_id": self.id}
        answer = self._answer(request) if callable(self._answer) else self._answer
        if answer is not None:
            data |= {"answer": answer, "conf": self._conf}
        self._bench.note(self.gave)
        response = request.reply(OLD_RESPONSE if old else RESPONSE, data)
        self._bench.send(_overlaid(response, self._context))

    def _enrol(self) -> None:
        """An old plugin keeps a roster of the skills that sent a pong as they loaded."""
        if speaks_old_dialect(self._bench) and self._pong is not None:
            self._bench.emit(PONG, {"skill_id": self.id, "is_classic_cq": False})

    def _on_ping(self, ping: Message) -> None:
        if self._pong is None or "utterance" not in ping.data:
            return
        claim = {"utterance": ping.data["utterance"], "skill_id": self.id, "can_answer": True}
        pong = _overlaid(ping.reply(PONG, {**claim, **self._pong}), self._pong_context)
        self._bench.later(self._pong_after, partial(self._bench.send, pong))

    def _on_request(self, request: Message) -> None:
        if request.data.get("skill_id") == self.id:
            self._respond_in_time(request)

    def _on_old_request(self, request: Message) -> None:
        if self._pong is not None:
            searching = {**request.data, "skill_id": self.id, "searching": True}
            self._bench.send(request.reply(OLD_RESPONSE, searching))
            self._respond_in_time(request)

    def _respond_in_time(self, request: Message) -> None:
        if self._after != NEVER:
            self._bench.later(self._after, partial(self.respond, request))


def _overlaid(message: Message, context: Mapping[str, Any]) -> Message:
    whole = {**message.context, **context}
    message.context = {key: value for key, value in whole.items() if value is not None}
    return message
