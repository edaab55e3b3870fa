"""What is on the screen, and the events that come from it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pytest_thalovant._errors import SetupError
from pytest_thalovant._wording import near_misses
from pytest_thalovant.rig import Frame, Record

_SHOW, _CLOSE = "gui.page.show", "mycroft.gui.screen.close"


@dataclass(frozen=True)
class Gui:
    """What a turn put on the screen."""

    __module__ = "pytest_thalovant"

    #: The pages shown, in order.
    pages: list[str] = field(default_factory=list)
    #: The last value set under each name.
    values: dict[str, Any] = field(default_factory=dict)
    #: Whether the skill left the screen, and showed nothing after that.
    released: bool = False


def gui_of(messages: Iterable[Any]) -> Gui:
    pages: list[str] = []
    values: dict[str, Any] = {}
    released = False
    for message in messages:
        if message.msg_type == _SHOW:
            pages.extend(message.data.get("page_names") or ())
        elif message.msg_type == "gui.value.set":
            values.update((k, v) for k, v in message.data.items() if not k.startswith("__"))
        released = message.msg_type == _CLOSE or (released and message.msg_type != _SHOW)
    return Gui(pages, values, released)


def topic_of_event(
    event: str, records: Sequence[Record], skill_ids: Collection[str], heard: Collection[str] | None
) -> str:
    """As the GUI service names it. `heard` is the topics that have a subscriber, if known."""
    __tracebackhide__ = True
    if not isinstance(event, str) or not event:
        raise SetupError(f"press takes the name given to gui.register_handler, not {event!r}")
    shown = (r.frame for r in reversed(records) if r.frame.topic == _SHOW)
    owners = [_owner(frame) for frame in shown][:1] or list(skill_ids)
    named = [event for skill_id in skill_ids if event.startswith(f"{skill_id}.")]
    topics = named or [f"{owner}.{event}" for owner in owners]
    topics = [topic for topic in topics if heard is None or topic in heard]
    if len(topics) == 1:
        return topics[0]
    if topics:
        raise SetupError(f"no page has been shown, so say whose it is: press({topics[0]!r})")
    events = [t.removeprefix(f"{o}.") for o in owners for t in heard or () if t.startswith(f"{o}.")]
    raise SetupError(
        f"{' or '.join(owners) or 'a skill'} has no handler for the event {event!r}: register one "
        f"with self.gui.register_handler. {near_misses(event, events, noun='topics')}"
    )


def _owner(shown: Frame) -> str:
    return str(shown.data.get("__from"))
