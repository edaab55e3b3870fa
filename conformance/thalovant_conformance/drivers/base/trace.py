"""What a subscriber received from the stack, and the vocabulary for asserting on it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from pytest_thalovant.rig import Record

from . import sabotage, topics

END_MARKER = "ovos.utterance.handled"
LOG = "@log"


class Fields(dict[str, Any]):
    """A message's JSON object. A missing field fails the test, as the stack's fault."""

    def __init__(self, values: dict[str, Any], topic: str, path: tuple[str, ...]) -> None:
        super().__init__({key: _wrap(v, topic, (*path, key)) for key, v in values.items()})
        self._topic, self._path = topic, path

    def __getitem__(self, key: str) -> Any:
        __tracebackhide__ = True
        if key not in self:
            field = ".".join((*self._path, key))
            raise AssertionError(f"expected {self._topic} to carry {field}, saw {sorted(self)}")
        return super().__getitem__(key)

    def __contains__(self, key: object) -> bool:
        present = super().__contains__(key)
        sabotage.relies_on("strip" if present else "plant", self._topic, (*self._path, str(key)))
        return present

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def __reduce__(self) -> Any:
        return dict, (dict(self),)


def _wrap(value: Any, topic: str, path: tuple[str, ...]) -> Any:
    if isinstance(value, dict):
        return Fields(value, topic, path)
    if isinstance(value, list):
        return [_wrap(item, topic, path) for item in value]
    return value


@dataclass(frozen=True, eq=False)
class Seen:
    """One message, or one observation by an actor (its topic starts with `@`)."""

    topic: str
    raw_data: Any
    raw_context: Any
    #: Seconds on the test's timeline, where only waiting takes time.
    at: float = 0.0
    #: The bus made this copy from a message under the topic's other spelling.
    mirrored: bool = False

    @property
    def data(self) -> Any:
        return _wrap(self.raw_data, self.topic, ("data",))

    @property
    def context(self) -> Any:
        return _wrap(self.raw_context, self.topic, ("context",))

    @property
    def session(self) -> Any:
        return self.context["session"]

    def handlers(self, field: str = "active_handlers") -> list[str]:
        """The skill ids in one of the session's handler lists, head first."""
        return [entry["skill_id"] for entry in self.session.get(field) or []]

    def __repr__(self) -> str:
        return f"<{self.topic} {_brief(self.raw_data)}>"


def as_sent(records: Iterable[Record]) -> list[Seen]:
    """What the stack sent, mirrors included. The test's and its actors' messages never count."""
    return [
        Seen(frame.topic, frame.data, frame.context, record.at, frame is not record.frame)
        for record in records
        if not record.injected
        for frame in (record.frame, *record.mirrors)
    ]


def received(records: Iterable[Record]) -> list[Seen]:
    """The same, as a test may see it: past any sabotage."""
    return _spoiled(as_sent(records), sabotage.current)


def _spoiled(messages: list[Seen], current: sabotage.Sabotage | None) -> list[Seen]:
    if current is None:
        return messages
    if current.kind == "silence":
        return []
    if current.kind == "reorder":
        return messages[::-1]
    if current.kind == "add":
        topic = current.topic.replace("*", sabotage.FOREIGN)
        context = messages[-1].raw_context if messages else {}
        return [*messages, Seen(topic, json.loads(current.data), context)]
    spoiled = []
    for message in messages:
        if not (current.topic and fnmatchcase(message.topic, current.topic)):
            spoiled.append(message)
        elif current.kind == "double":
            spoiled += [message, message]
        elif current.kind != "drop":
            data, context = sabotage.edited(message.raw_data, message.raw_context, current)
            spoiled.append(replace(message, raw_data=data, raw_context=context))
    return spoiled


class Trace:
    """Queries take a topic, in which `*` is any text, and values that `data` must hold."""

    def __init__(self, messages: Iterable[Seen], *, settled: bool = True) -> None:
        self._messages = list(messages)
        self._settled = settled

    def __iter__(self) -> Iterator[Seen]:
        for message in self._messages:
            sabotage.relies_on("drop", message.topic)
            yield message

    def __repr__(self) -> str:
        return f"<trace of {', '.join(m.topic for m in self._messages) or 'nothing'}>"

    def all(self, topic: str, /, **data: Any) -> list[Seen]:
        """The matching messages, perhaps none. Asserts nothing."""
        topics.check(topic)
        found = [
            message
            for message in self._messages
            if fnmatchcase(message.topic, topic) and _holds(message, data)
        ]
        for kind in ("double", "drop") if found else ():
            sabotage.relies_on(kind, topic)
        sabotage.relies_on("add", topic, data=data)
        return found

    def one(self, topic: str, /, **data: Any) -> Seen:
        __tracebackhide__ = True
        found = self.all(topic, **data)
        if len(found) != 1:
            raise self._miss(f"one {_wanted(topic, data)}", found, topic)
        return found[0]

    def some(self, topic: str, /, **data: Any) -> list[Seen]:
        __tracebackhide__ = True
        if found := self.all(topic, **data):
            return found
        raise self._miss(_wanted(topic, data), found, topic)

    def none(self, *topics: str, **data: Any) -> None:
        """Absence proves nothing alone: the test must also see the stack answer something."""
        __tracebackhide__ = True
        if not self._settled:
            raise RuntimeError("absence can be judged only on a finished, settled trace")
        for topic in topics:
            if found := self.all(topic, **data):
                raise self._miss(f"no {_wanted(topic, data)}", found, topic)

    def every(self, topic: str, holds: Callable[[Seen], object]) -> list[Seen]:
        """There is at least one such message, and `holds` for each."""
        __tracebackhide__ = True
        found = self.some(topic)
        for message in found:
            if not holds(message):
                raise AssertionError(f"expected every {topic} to qualify, saw {message!r}")
        return found

    def in_order(self, *steps: str | Seen) -> None:
        """Each step is there, and first appears after the first appearance of the one before."""
        __tracebackhide__ = True
        sabotage.relies_on("reorder")
        firsts = [step if isinstance(step, Seen) else self.some(step)[0] for step in steps]
        actual = sorted(firsts, key=self._messages.index)
        if actual != firsts or len(set(firsts)) < len(firsts):
            raise AssertionError(
                f"expected {' < '.join(m.topic for m in firsts)}, "
                f"saw {' < '.join(m.topic for m in actual)}"
            )

    def of_session(self, session_id: str) -> Trace:
        def belongs(message: Seen) -> bool:
            session = message.context.get("session")
            return isinstance(session, dict) and session.get("session_id") == session_id

        return Trace(filter(belongs, self._messages), settled=self._settled)

    def where(self, keep: Callable[[Seen], object]) -> Trace:
        return Trace(filter(keep, self), settled=self._settled)

    def before(self, message: Seen) -> Trace:
        sabotage.relies_on("reorder")
        return Trace(self._messages[: self._messages.index(message)], settled=self._settled)

    def after(self, message: Seen) -> Trace:
        sabotage.relies_on("reorder")
        return Trace(self._messages[self._messages.index(message) + 1 :], settled=self._settled)

    @property
    def end(self) -> Seen:
        """The turn's one end marker."""
        __tracebackhide__ = True
        return self.one(END_MARKER)

    def logged(self, *words: str, level: str = "WARNING") -> Seen:
        """A log line at `level` that has all of `words`, in any letter case."""
        __tracebackhide__ = True
        lines = self.all(LOG, level=level)
        for line in lines:
            if all(word.lower() in line.data["text"].lower() for word in words):
                return line
        raise self._miss(f"a {level} line with {', '.join(words) or 'any text'}", [], LOG)

    def _miss(self, expected: str, found: list[Seen], topic: str) -> AssertionError:
        near = [message for message in self._messages if fnmatchcase(message.topic, topic)]
        shown = ", ".join(map(repr, (found or near)[:3]))
        saw = f"{len(found)}: {shown}" if found else f"only {shown}" if near else "none"
        return AssertionError(f"expected {expected}, saw {saw}")


def table(records: Iterable[Record]) -> str:
    """The message table that goes with a failure. `>` marks what the test sent."""
    rows = []
    for record in records:
        frame = record.frame
        session = frame.context.get("session") if isinstance(frame.context, dict) else None
        room = session.get("session_id", "") if isinstance(session, dict) else ""
        spellings = " = ".join(f.topic for f in (frame, *record.mirrors))
        mark = ">" if record.injected else " "
        rows.append(f"{record.at:6.2f} {mark} {spellings} [{room}] {_brief(frame.data)}")
    return "\n".join(rows)


def _holds(message: Seen, wanted: dict[str, Any]) -> bool:
    data = message.data
    return not wanted or (
        isinstance(data, dict)
        and all(key in data and _same(data[key], value) for key, value in wanted.items())
    )


def _same(actual: Any, wanted: Any) -> bool:
    """JSON tells true from 1."""
    return bool(actual == wanted) and isinstance(actual, bool) == isinstance(wanted, bool)


def _wanted(topic: str, data: dict[str, Any]) -> str:
    return f"{topic} with {_brief(data)}" if data else topic


def _brief(value: Any, limit: int = 160) -> str:
    text = json.dumps(value, ensure_ascii=False, default=repr)
    return text if len(text) <= limit else text[: limit - 1] + "…"
