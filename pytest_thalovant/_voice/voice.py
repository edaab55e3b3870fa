"""What a test talks to."""

from __future__ import annotations

import copy
import itertools
import json
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import Any

from ovos_bus_client.message import Message
from ovos_bus_client.session import Session

from pytest_thalovant._debugging import with_time_to_debug
from pytest_thalovant._errors import SetupError
from pytest_thalovant._voice.clock import Clock
from pytest_thalovant._voice.harnesses import require_lang
from pytest_thalovant._voice.local_device import LocalDevice
from pytest_thalovant._voice.network import Network
from pytest_thalovant._voice.player import Player
from pytest_thalovant._voice.routing import MATCH_ONLY, Match
from pytest_thalovant._voice.runner import Runner, Step
from pytest_thalovant._voice.screen import topic_of_event
from pytest_thalovant._voice.turn import Turn
from pytest_thalovant._wording import near_misses
from pytest_thalovant.rig import captured, upstream, wait_until

_OWN_ROOM = "voice"


class Voice:
    """A running OVOS with the skills under test."""

    __module__ = "pytest_thalovant"

    def __init__(
        self,
        runner: Runner,
        skills: Mapping[str, Any],
        langs: Sequence[str],
        device: LocalDevice | None,
    ) -> None:
        #: The live bus.
        self.bus = runner.bus
        self._device = device
        self._runner = runner
        self._skills = skills
        self._langs = langs
        self._rooms: dict[str, Room] = {}
        self._match_numbers = itertools.count(1)

    @property
    def clock(self) -> Clock:
        __tracebackhide__ = True
        self._runner.needs("voice.clock")
        assert self._device
        return self._device.clock

    def room(self, name: str, lang: str | None = None, **session_fields: Any) -> Room:
        """The speaker whose session id is `name`. Asking again gives the same one, updated."""
        __tracebackhide__ = True
        if not isinstance(name, str) or not name.strip():
            raise SetupError(f"a room needs a name, which is its session id, not {name!r}")
        if lang is not None:
            session_fields["lang"] = self._loaded(lang)
        known = upstream.session_fields()
        for unknown in session_fields.keys() - known:
            hint = near_misses(unknown, sorted(known), noun="fields")
            raise SetupError(f"a session has no field {unknown!r}. {hint}")
        if name not in self._rooms:
            self._rooms[name] = Room(self._runner, name, list(self._skills))
        self._rooms[name]._change(session_fields)
        return self._rooms[name]

    def say(self, text: str, timeout: float | None = None, *, lang: str | None = None) -> Turn:
        """One turn in a room of the voice's own, in `lang` or else the first language."""
        __tracebackhide__ = True
        return self.room(_OWN_ROOM, lang or self._langs[0]).say(text, timeout)

    def match(self, text: str, lang: str | None = None, **session_fields: Any) -> Match:
        """Where `text` would go from a new session with these fields. No intent handler runs."""
        __tracebackhide__ = True
        self._runner.needs("voice.match()")
        session = {**Session(f"match-{next(self._match_numbers)}").serialize(), **session_fields}
        session["lang"] = self._loaded(lang or self._langs[0])
        session["pipeline"] = upstream.stages_that_only_match(self._runner.stages)
        message = _utterance(self._runner, text, session)
        message.context[MATCH_ONLY] = True
        step = self._runner.begin(f"match({text!r})", session["session_id"], said=text)
        step.match_only = True
        self._runner.provoke(step, lambda: self.bus.inject(message))
        self._runner.settle(step, None, standing=False)
        self._runner.end(step)
        self._runner.watch.check()
        return self._runner.match_of(step)

    def emit(self, message: Message, timeout: float | None = None) -> Turn:
        """Send any message. The turn holds all that follows from it, in every room."""
        __tracebackhide__ = True
        if not hasattr(message, "msg_type"):
            raise TypeError(f"emit takes a Message, such as Message({message!r})")
        if "utterances" in message.data and isinstance(message.data.get("lang"), str):
            self._loaded(message.data["lang"])
        step = self._runner.begin(f"emit({message.msg_type!r})", None)
        self._runner.provoke(step, lambda: self.bus.inject(message))
        self._runner.settle(step, timeout)
        return self._runner.finish(step, captured.session_id_of(message))

    def reply_to(
        self,
        topic: str,
        data: Mapping[str, Any] | Callable[[Message], Mapping[str, Any]],
        *,
        reply_topic: str | None = None,
    ) -> list[Message]:
        """Stand in for a service: answer `topic` on `<topic>.response`, or on `reply_topic`.

        `data` may be a function of the request. The list that is returned fills with the requests.
        """
        __tracebackhide__ = True
        return self._runner.stand_ins.reply_to(topic, data, reply_topic)

    def change_settings(self, changes: Mapping[str, Any], skill_id: str | None = None) -> Turn:
        """Lay `changes` over the skill's `settings.json`, as an edit on a device would."""
        __tracebackhide__ = True
        self._runner.needs("voice.change_settings()")
        skill_id = self._chosen(skill_id, "change_settings")
        try:
            json.dumps({**changes})
        except (TypeError, ValueError) as error:
            raise SetupError(f"change_settings takes a dict that JSON can hold: {error}") from None
        step = self._runner.begin(f"the settings change by {changes}", None)
        step.note = "nothing was spoken"
        self._runner.provoke(step, lambda: upstream.edit_settings(skill_id, changes))
        self._runner.settle(step, None)
        return self._runner.finish(step)

    def restart(self, **timedelta_args: float) -> Turn:
        """Shut the device down, let that time pass, and boot it with the same files."""
        __tracebackhide__ = True
        self._runner.needs("voice.restart()")
        assert self._device
        try:
            downtime = timedelta(**timedelta_args)
        except (TypeError, OverflowError) as error:
            raise SetupError(f"restart takes a time, as in restart(minutes=5): {error}") from None
        if downtime < timedelta(0):
            raise SetupError("time cannot pass backwards: use voice.clock.set() after the restart")
        step = self._runner.begin(
            f"the device restarts{f' after {downtime}' * bool(downtime)}", None
        )
        step.note = "nothing was spoken"
        self._device.restart(step, downtime.total_seconds())
        self._skills = self._device.skills
        for room in self._rooms.values():
            self._runner.sessions.take_latest(room.name)
            room._start_afresh()
        return self._runner.finish(step)

    @property
    def network(self) -> Network:
        __tracebackhide__ = True
        self._runner.needs("voice.network")
        assert self._device
        return self._device.network

    @property
    def player(self) -> Player:
        __tracebackhide__ = True
        self._runner.needs("voice.player")
        return Player(self._runner)

    def skill(self, skill_id: str | None = None) -> Any:
        """The live skill; with several loaded, the one of that id."""
        __tracebackhide__ = True
        self._runner.needs("voice.skill()")
        return self._skills[self._chosen(skill_id, "skill")]

    def _chosen(self, skill_id: str | None, call: str) -> str:
        __tracebackhide__ = True
        if skill_id is None and len(self._skills) == 1:
            return next(iter(self._skills))
        if skill_id is None or skill_id not in self._skills:
            hint = near_misses(skill_id or "", list(self._skills), noun="skills")
            raise SetupError(f"voice.{call}() needs the id of a loaded skill. {hint}")
        return skill_id

    def _loaded(self, lang: str) -> str:
        __tracebackhide__ = True
        require_lang(lang, self._langs, f"add @pytest.mark.ovos(langs={[*self._langs, lang]!r})")
        return lang

    def __repr__(self) -> str:
        return f"<Voice of {', '.join(self._skills) or 'no skill'}>"


class Room:
    """A speaker. Like a real client, it sends back the last session that it was sent."""

    __module__ = "pytest_thalovant"

    def __init__(self, runner: Runner, name: str, skill_ids: Sequence[str]) -> None:
        self.name = name
        self._runner = runner
        self._skill_ids = skill_ids
        self._given: dict[str, Any] = {}
        self._start_afresh()
        self._fields: dict[str, Any] = {"lang": self._session["lang"]}

    @property
    def session(self) -> Session:
        """The session that its next utterance will carry."""
        return Session.deserialize(self._carrier())

    @property
    def unheard(self) -> list[str]:
        """What was said to it outside any turn, since its last one."""
        return [r.frame.data.get("utterance", "") for r in self._runner.unheard(self.name)]

    @property
    def player(self) -> Player:
        __tracebackhide__ = True
        self._runner.needs("voice.player")
        return Player(self._runner, self.name)

    def say(self, text: str, timeout: float | None = None) -> Turn:
        """Say `text`, and return when the skill is done or asks something."""
        __tracebackhide__ = True
        step = self._begin(text, background=False)
        self._runner.settle(step, timeout)
        return self._runner.finish(step)

    def start(self, text: str) -> RunningTurn:
        """Say `text` without waiting for the skill."""
        __tracebackhide__ = True
        step = self._begin(text, background=True)
        self._runner.settle_in_background(step)
        return RunningTurn(self._runner, step)

    def stay_silent(self, timeout: float | None = None) -> Turn:
        """Leave the open question unanswered: the skill gets None, as after its last retry."""
        __tracebackhide__ = True
        self._runner.needs("room.stay_silent()")
        step = self._runner.begin(f"{self.name} stays silent", self.name)
        if all(room != self.name for _, room in self._runner.questions()):
            self._runner.end(step)
            raise AssertionError(f"{self.name} cannot stay silent: no skill is asking it anything")
        self._runner.give_up(self.name)
        self._runner.settle(step, timeout)
        return self._runner.finish(step)

    def press(
        self, event: str, data: Mapping[str, Any] | None = None, timeout: float | None = None
    ) -> Turn:
        """An event from the page that was last shown, as a tap on it would send."""
        __tracebackhide__ = True
        runner = self._runner
        topic = topic_of_event(event, runner.records, self._skill_ids, runner.topics_heard())
        if not isinstance(data, Mapping | None):
            raise SetupError(f"an event's data is a dict, as in press({event!r}, {{'n': 1}})")
        step = runner.begin(f"{self.name} presses {event!r}", self.name)
        message = Message(topic, dict(data or {}), {"session": self._carrier()})
        runner.provoke(step, lambda: runner.bus.inject(message))
        runner.settle(step, timeout)
        return runner.finish(step)

    def _start_afresh(self) -> None:
        fresh = {**Session(self.name).serialize(), "pipeline": self._runner.stages}
        self._session = {**fresh, **self._given}

    def _begin(self, text: str, *, background: bool) -> Step:
        __tracebackhide__ = True
        if not isinstance(text, str):
            raise TypeError(f"a room says a sentence, not {text!r}; voice.emit sends a Message")
        title = f"{self.name} says {text!r}"
        step = self._runner.begin(title, self.name, said=text, background=background)
        message = _utterance(self._runner, text, self._carrier())
        self._runner.provoke(step, lambda: self._runner.bus.inject(message))
        return step

    def _change(self, fields: Mapping[str, Any]) -> None:
        self._carrier()
        self._given |= copy.deepcopy(dict(fields))
        self._session = {**self._session, **copy.deepcopy(dict(fields))}
        self._fields |= {k: v for k, v in fields.items() if k == "lang"}

    def _carrier(self) -> dict[str, Any]:
        self._session = self._runner.sessions.take_latest(self.name) or self._session
        # Another turn's late message must not close a question that is still open.
        question = self._runner.sessions.open_questions().get(self.name)
        session = question.frame.context["session"] if question else self._session
        return copy.deepcopy({**session, **self._fields, "is_speaking": False})

    def __repr__(self) -> str:
        return f"<Room {self.name}>"


class RunningTurn:
    """A turn that was started and may still be going."""

    __module__ = "pytest_thalovant"

    def __init__(self, runner: Runner, step: Step) -> None:
        self._runner = runner
        self._step = step

    @property
    def done(self) -> bool:
        return self._step.end is not None

    @property
    def spoken(self) -> list[str]:
        """What the room has heard of it so far."""
        return [
            record.frame.data.get("utterance", "")
            for record in self._runner.caused_by(self._step)
            if record.frame.topic in captured.SPEECH and self._runner.reaches(self._step, record)
        ]

    def wait_spoken(self, text: str, timeout: float | None = None) -> None:
        """Wait until the room has heard a sentence that contains `text`, in any letter case."""
        __tracebackhide__ = True

        def heard() -> bool:
            return any(text.casefold() in sentence.casefold() for sentence in self.spoken)

        self._wait(heard, timeout, f"to hear {text!r}")
        if not self._runner.watch.allow_errors:
            self._runner.watch.check()
        if not heard():
            raise AssertionError(f"the turn ended without {text!r}; it spoke {self.spoken}")

    def wait(self, timeout: float | None = None) -> Turn:
        """Wait until the skill is done or asks something."""
        __tracebackhide__ = True
        self._wait(lambda: False, timeout, "for its end")
        return self._runner.finish(self._step)

    def _wait(self, condition: Callable[[], bool], timeout: float | None, what: str) -> None:
        __tracebackhide__ = True
        timeout = self._runner.timeout if timeout is None else timeout
        if not with_time_to_debug(lambda: wait_until(lambda: self.done or condition(), timeout)):
            text = f"{self._step.title} timed out after {timeout:g} s, waiting {what}"
            self._runner.time_out(self._step, text)


def _utterance(runner: Runner, text: str, session: dict[str, Any]) -> Message:
    context = {"session": session, "source": session["session_id"], "destination": "skills"}
    data = {"utterances": [text], "lang": session["lang"]}
    return Message(runner.utterance_topic, data, context)
