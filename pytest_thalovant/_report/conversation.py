"""Turns what a voice did into plain data of a bounded size."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from pytest_thalovant._report.entries import Conversation, shown
from pytest_thalovant._voice.events import Account, Event, Exchange
from pytest_thalovant._voice.turn import session_of
from pytest_thalovant._voice.voice import Voice
from pytest_thalovant._watching.watch import Caught, Watch
from pytest_thalovant._wording import summary_of
from pytest_thalovant.rig import Record

_FIRST_STEPS, _LAST_STEPS = 5, 35
_MOST_EVENTS, _MOST_ERRORS = 30, 5
_MOST_MESSAGES_IN_A_STEP, _MOST_MESSAGES = 120, 400
_LONGEST_NAME, _LONGEST_DATA, _LONGEST_TEXT, _LONGEST_TRACEBACK = 120, 400, 1000, 4000


def conversation_of(voice: Voice, *, since: int = 0, bus: bool = True) -> Conversation:
    """All that the voice did after its first `since` steps. `bus=False` leaves out the messages."""
    return conversation_under(voice._runner.watch, since=since, bus=bus)


def conversation_under(watch: Watch, *, since: int = 0, bus: bool = True) -> Conversation:
    told = (transcript for transcript in watch.transcripts if hasattr(transcript, "exchanges"))
    exchanges = [exchange for transcript in told for exchange in transcript.exchanges()]
    errors = _errors_by_place(watch.caught, exchanges)
    places = range(since, len(exchanges))
    kept = {*places[:_FIRST_STEPS], *places[-_LAST_STEPS:]}
    room_for_messages = _MOST_MESSAGES if bus else 0
    steps = []
    # From the end, which is where a test fails.
    for place in sorted(kept, reverse=True):
        limit = min(room_for_messages, _MOST_MESSAGES_IN_A_STEP)
        steps.append(_step(exchanges[place], errors.get(place, []), limit))
        room_for_messages -= len(steps[-1]["bus"])
        if place > since and place - 1 not in kept:
            steps.append(_aside(f"… {len(places) - len(kept):,} more steps …", []))
    steps.reverse()
    if None in errors and not since:
        steps.append(_aside("other errors", errors[None]))
    return steps


def _errors_by_place(
    caught: Sequence[Caught], exchanges: Sequence[Exchange]
) -> dict[int | None, list[Caught]]:
    # A handler that asks is part of several steps, and it raised in the last.
    place_of = {id(work): place for place, one in enumerate(exchanges) for work in one.works}
    errors: dict[int | None, list[Caught]] = {}
    for one in caught:
        errors.setdefault(place_of.get(id(one.work)), []).append(one)
    return errors


def _step(exchange: Exchange, errors: Sequence[Caught], most_messages: int) -> dict[str, Any]:
    account = exchange.account()
    events = [
        _event(f"… {left_out:,} more …" if left_out else line)
        for line, left_out in _ends(account.events, _MOST_EVENTS)
    ]
    messages = [
        ["…", "", f"{left_out:,} more"] if left_out else _message(record)
        for record, left_out in _ends(account.records, most_messages)
    ]
    return {
        "title": shown(exchange.title, _LONGEST_TEXT),
        "room": exchange.room and shown(exchange.room, _LONGEST_NAME),
        "said": None if exchange.said is None else shown(exchange.said, _LONGEST_TEXT),
        "stages": [shown(stage, _LONGEST_NAME) for stage in account.stages],
        "events": events + _errors(errors),
        "messages": len(account.records),
        "bus": messages if most_messages > 1 else [],
    }


def _aside(title: str, errors: Sequence[Caught]) -> dict[str, Any]:
    return _step(Exchange(title, None, None, lambda: Account((), ())), errors, 0)


def _event(line: str) -> dict[str, Any]:
    event = line if isinstance(line, Event) else Event("remark", line)
    return {
        "kind": event.kind,
        "room": event.room and shown(event.room, _LONGEST_NAME),
        "text": shown(event.text, _LONGEST_TEXT),
        "detail": shown(event.detail, _LONGEST_TRACEBACK),
    }


def _errors(errors: Sequence[Caught]) -> list[dict[str, Any]]:
    distinct = list({one.text: one for one in errors}.values())
    return [
        _event(Event("error", summary_of(one.error), detail=one.text))
        for one in distinct[:_MOST_ERRORS]
    ]


def _message(record: Record) -> list[str]:
    data = json.dumps(record.frame.data, ensure_ascii=False)
    names = (record.frame.topic, session_of(record))
    return [*(shown(name, _LONGEST_NAME) for name in names), shown(data, _LONGEST_DATA)]


def _ends(things: Sequence[Any], limit: int) -> list[tuple[Any, int]]:
    """Each thing with 0; in place of the middle of too many, None with how many those are."""
    if len(things) <= limit:
        return [(thing, 0) for thing in things]
    half = max(limit // 2, 0)
    first, last = things[:half], things[len(things) - half :]
    return [*_ends(first, half), (None, len(things) - 2 * half), *_ends(last, half)]
