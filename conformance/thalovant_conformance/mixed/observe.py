"""Starts the three processes of a cell, talks to the skill, and notes what happened."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from pytest_thalovant.rig import Frame

from ..drivers.base.processes import Process, ProcessError, messagebus, running
from ..drivers.base.sockets import Peer, frame_of
from ..text_files import read_leniently
from .judge import HANDLERS, Observation, Turn

_HOST = Path(__file__).with_name("guest") / "host.py"
_READY, _SETTLE, _SETTLED = "mixed.host.ready", "mixed.host.settle", "mixed.host.settled"
_MANIFEST = "intent.service.padatious.manifest"
_RAN = "mixed.ran"
_SKILL_ID = "tea.mixed"
_SAID = {
    "template": "brew a pot of mint tea",
    "keyword": "polish kettle",
    "converse": "two lumps of sugar",
    "stop": "stop",
    "fallback": "where do zebras sleep",
}
_TRAIN_AT_ONCE = {"instant_train": True}
_CONFIG = {
    "lang": "en-US",
    "log_level": "DEBUG",
    "open_data": {"intent_urls": []},
    "intents": {"padatious": _TRAIN_AT_ONCE, "ovos-padatious-pipeline-plugin": _TRAIN_AT_ONCE},
}
_PATIENCE = 300
_MOST_ROUNDS = 50


def observe(skill_python: Path, core_python: Path, folder: Path) -> Observation:
    """Never raises for a broken side: the observation then has an `error`."""
    with ExitStack() as cleanup:
        try:
            seen = _Deployment(cleanup, folder, skill_python, core_python).observe()
        except (ProcessError, OSError) as error:
            seen = Observation(error=str(error))
        logs = {log.parent.name: read_leniently(log) for log in sorted(folder.glob("*/output.log"))}
    return replace(seen, logs=logs)


class _Deployment:
    def __init__(self, cleanup: ExitStack, folder: Path, skill: Path, core: Path) -> None:
        self._cleanup, self._folder = cleanup, folder
        self._relay = cleanup.enter_context(messagebus(folder / "bus", core))
        self._processes: dict[str, Process] = {"bus": self._relay.process}
        self._frames: list[Frame] = []
        self._peer = Peer(self._relay, lambda text: self._frames.append(frame_of(text)))
        cleanup.enter_context(closing(self._peer))
        self._core = self._start(core, "core")
        self._strips_suffix = self._probe_suffix()
        self._skill = self._start(skill, "skill", _SKILL_ID)
        self._settle()

    def observe(self) -> Observation:
        turns = {"keyword": self._say("keyword", self._new_session()), "template": self._template()}
        # Only an active skill is asked to converse or stop. Either intent makes it so.
        opener = next((name for name, turn in turns.items() if HANDLERS[name] in turn.ran), None)
        if opener:
            for name in ("converse", "stop"):
                turns[name] = self._say(name, self._say(opener, self._new_session()).session)
        turns["fallback"] = self._say("fallback", self._new_session())
        return Observation(
            packages={"skill": self._skill["packages"], "core": self._core["packages"]},
            binds=sorted(name for name in self._skill["binds"] if name.startswith("brew")),
            strips_suffix=self._strips_suffix,
            turns={name: turns[name] for name in HANDLERS if name in turns},
        )

    def _start(self, python: Path, side: str, *arguments: str) -> Mapping[str, Any]:
        self._processes[side] = self._cleanup.enter_context(
            running(
                [python, _HOST, side, *arguments],
                self._folder / side,
                config=_CONFIG | self._relay.config,
            )
        )
        return self._await(side, lambda frame: frame.topic == _READY and frame.data["side"] == side)

    def _new_session(self) -> dict[str, Any]:
        return {"session_id": uuid.uuid4().hex, "lang": "en-US", "pipeline": self._core["pipeline"]}

    def _say(self, name: str, session: Mapping[str, Any]) -> Turn:
        frames = self._exchange(
            "recognizer_loop:utterance",
            {"utterances": [_SAID[name]], "lang": "en-US"},
            {"source": "client", "destination": "skills", "session": session},
        )
        # As a client does, keep the last word on the session.
        for frame in frames:
            carried = frame.context.get("session") or {}
            if carried.get("session_id") == session["session_id"]:
                session = carried
        return Turn(
            ran=[frame.data["handler"] for frame in frames if frame.topic == _RAN],
            topics=[frame.topic for frame in frames],
            session=session,
        )

    def _template(self) -> Turn:
        """An engine that holds the intent under two names picks one by a race: try each."""
        names = {name for name in self._template_names() if name.startswith(f"{_SKILL_ID}:")}
        if len(names) < 2:
            return self._say("template", self._new_session())
        for name in sorted(names):
            session = self._new_session() | {"blacklisted_intents": sorted(names - {name})}
            turn = self._say("template", session)
            if list(turn.ran) != [HANDLERS["template"]]:
                return replace(turn, tie_winner=name.partition(":")[2])
        return turn

    def _probe_suffix(self) -> bool:
        """Whether the core's template engine files `x.intent` under `x`."""
        name = "probe.mixed:probe"
        intent = {"name": f"{name}.intent", "samples": ["calibrate the probe"], "lang": "en-US"}
        self._exchange("padatious:register_intent", intent, {"skill_id": "probe.mixed"})
        if not (found := self._template_names() & {name, f"{name}.intent"}):
            raise ProcessError("ovos-padatious did not list an intent that was registered with it")
        return name in found

    def _template_names(self) -> set[str]:
        frames = self._exchange(f"{_MANIFEST}.get", {}, {})
        return {name for f in frames if f.topic == _MANIFEST for name in f.data["intents"]}

    def _exchange(self, topic: str, data: Any, context: Any) -> list[Frame]:
        first = len(self._traffic())
        self._peer.send({"type": topic, "data": data, "context": context})
        self._settle()
        return self._traffic()[first:]

    def _settle(self) -> None:
        """Return once both sides have answered a follow-up with nothing said in between."""
        for _ in range(_MOST_ROUNDS):
            before = len(self._traffic())
            for side in ("core", "skill"):
                if side in self._processes:
                    self._follow_up(side)
            if len(self._traffic()) == before:
                return
        raise ProcessError("the skill and the core never stopped talking")

    def _follow_up(self, side: str) -> None:
        token = uuid.uuid4().hex
        self._peer.send({"type": _SETTLE, "data": {"side": side, "token": token}, "context": {}})
        self._await(side, lambda frame: frame.topic == _SETTLED and frame.data["token"] == token)

    def _traffic(self) -> list[Frame]:
        return [frame for frame in self._frames if frame.topic not in (_READY, _SETTLE, _SETTLED)]

    def _await(self, side: str, wanted: Callable[[Frame], bool]) -> Mapping[str, Any]:
        def arrived() -> bool:
            for name, process in self._processes.items():
                if name != side and not process.alive:
                    raise ProcessError(f"the {name} exited with status {process.child.returncode}")
            return any(map(wanted, self._frames))

        self._processes[side].wait_until(arrived, _PATIENCE)
        return next(filter(wanted, self._frames)).data
