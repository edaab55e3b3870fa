"""What the explorer does, as data that can be done again and written out as a test."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

#: The device's own session. Any other room is a new one in each conversation.
DEFAULT = "default"
HERE, ELSEWHERE = "here", "elsewhere"
#: A sentence that was under way, and a word of farewell.
SENTENCES_AFTER_STOP = 2
SECONDS_AFTER_STOP = 30
TRIES_TO_LEAVE = 4
_ROOM_NAMES = ("kitchen", "hall", "attic", "study", "porch", "garage")


@dataclass(frozen=True)
class Setup:
    lang: str
    world: str = "offline"
    screen: bool = False
    host_zone: str | None = None
    #: Empty for the project's own.
    pipeline: tuple[str, ...] = ()


@dataclass(frozen=True)
class Say:
    text: str
    room: str = HERE


@dataclass(frozen=True)
class Silence:
    room: str = HERE


@dataclass(frozen=True)
class Interrupt:
    """Say `text`, and `stop` as soon as the skill speaks."""

    text: str
    stop: str
    room: str = HERE


@dataclass(frozen=True)
class Leave:
    """Give these answers in turn, where None is silence, for as long as the skill asks."""

    answers: tuple[str | None, ...]
    room: str = HERE


@dataclass(frozen=True)
class Wait:
    seconds: int
    #: Past the events in between, each of which then fires once.
    jump: bool = False


@dataclass(frozen=True)
class Restart:
    pass


@dataclass(frozen=True)
class Change:
    skill_id: str
    settings: Mapping[str, Any] = field(hash=False)


Act = Say | Silence | Interrupt | Leave | Wait | Restart | Change
Conversation = Sequence[Act]
Script = Sequence[Conversation]


def room_name(number: int) -> str:
    """The same in a replay as in its test."""
    return _ROOM_NAMES[number] if number < len(_ROOM_NAMES) else f"room{number + 1}"


def length(script: Script) -> tuple[int, int]:
    acts = [act for conversation in script for act in conversation]
    return len(acts), sum(len(getattr(act, "text", "")) for act in acts)


def test_of(
    title: str,
    setup: Setup,
    script: Script,
    *,
    seed: int,
    skills: Sequence[str] = (),
    ending: str = "",
) -> str:
    """`ending` is an assertion about `turn`, which the last act gives."""
    marker: dict[str, Any] = {"skills": list(skills), "langs": [setup.lang]}
    marker |= {"pipeline": list(setup.pipeline)}
    marker |= {"screen": setup.screen, "host_zone": setup.host_zone}
    exploring = {"world": setup.world if setup.world != "offline" else None, "seed": seed}
    body = list(_body(script))
    if ending:
        last = max(n for n, line in enumerate(body) if not line.startswith(("for ", " ")))
        body[last] = f"turn = {body[last]}"
        body.append(ending)
    name = "_".join(re.findall(r"[a-z0-9]+", title.lower()))[:60].strip("_")
    lines = ["from datetime import timedelta", ""] * any("timedelta(" in line for line in body)
    lines += [
        "import pytest",
        "",
        "",
        f"@pytest.mark.ovos({_arguments(marker)})",
        f"@pytest.mark.ovos_explore({_arguments(exploring)})".removesuffix("()"),
        f"def test_{name}({'voice' if body else 'request'}):",
        *(f"    {line}" for line in body or ['request.getfixturevalue("voice")']),
    ]
    return "\n".join(lines) + "\n"


def _body(script: Script) -> Iterator[str]:
    names: dict[tuple[int, str], str] = {}
    for number, conversation in enumerate(script):
        for act in conversation:
            room = "voice"
            if label := getattr(act, "room", None):
                key = (0 if label == DEFAULT else number, label)
                if key not in names:
                    named = room_name(len(names) - ((0, DEFAULT) in names))
                    names[key] = "device" if label == DEFAULT else named
                    session = DEFAULT if label == DEFAULT else names[key]
                    yield f"{names[key]} = voice.room({_literal(session)})"
                room = names[key]
            yield from _lines(act, room)


def _lines(act: Act, room: str) -> Iterator[str]:
    if isinstance(act, Say):
        yield f"{room}.say({_literal(act.text)})"
    elif isinstance(act, Silence):
        yield f"{room}.stay_silent()"
    elif isinstance(act, Interrupt):
        yield f"busy = {room}.start({_literal(act.text)})"
        yield 'busy.wait_spoken("")'
        yield f"stopped = {room}.say({_literal(act.stop)}).stopped"
        yield "heard = len(busy.spoken)"
        yield "later = busy.wait().spoken[heard:]"
        yield f"later += voice.clock.advance(seconds={SECONDS_AFTER_STOP}).spoken"
        yield f"assert not stopped or len(later) <= {SENTENCES_AFTER_STOP}"
    elif isinstance(act, Leave):
        yield f"for answer in {_literal(list(act.answers))} * {TRIES_TO_LEAVE}:"
        yield "    if turn.asking:"
        yield f"        turn = {room}.say(answer) if answer else {room}.stay_silent()"
    elif isinstance(act, Wait) and act.jump:
        yield f"voice.clock.set(voice.clock.now + timedelta(seconds={act.seconds}))"
    elif isinstance(act, Wait):
        yield f"voice.clock.advance(seconds={act.seconds})"
    elif isinstance(act, Change):
        yield f"voice.change_settings({_literal(dict(act.settings))}, {_literal(act.skill_id)})"
    else:
        yield "voice.restart()"


def _arguments(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={_literal(value)}" for name, value in values.items() if value)


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, str) and value.isprintable():
        return json.dumps(value, ensure_ascii=False)
    return repr(value)


def assertion_of_speech(spoken: Sequence[str]) -> str:
    return f"assert turn.spoken == {_literal(list(spoken))}"
