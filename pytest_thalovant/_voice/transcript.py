"""The account of a test's conversation that is shown when it fails."""

from __future__ import annotations

import difflib
import functools
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from pytest_thalovant._voice.answers import refusals
from pytest_thalovant._voice.events import Account, Event, Exchange
from pytest_thalovant._voice.media import player_line, search_lines, slots_to_show
from pytest_thalovant._voice.pipeline import short_name
from pytest_thalovant._voice.turn import AUDIBLE, session_of
from pytest_thalovant.rig import Record, captured, upstream
from thalovant_skillkit._runtime.languages import same_language

if TYPE_CHECKING:
    from pytest_thalovant._voice.runner import Runner, Step

_MAX_STEPS = 12
_MAX_LINES = 14
_MAX_MESSAGES = 200
_MAX_WIDTH = 160
_LEAST_LIKENESS = 0.5
_UTTERANCES = ("recognizer_loop:utterance", "ovos.utterance.handle")
_TEMPLATE_TOPICS = ("padatious:register_intent", "ovos.intent.register.template")


class Transcript:
    def __init__(self, runner: Runner, left_out: Mapping[str, str] | None = None) -> None:
        self._runner = runner
        self._left_out = left_out or {}

    def lines(self, *, with_messages: bool) -> Iterator[str]:
        steps = self._runner.steps
        if len(steps) > _MAX_STEPS:
            yield f"... {len(steps) - _MAX_STEPS} earlier steps"
        for step in steps[-_MAX_STEPS:]:
            records = list(self._runner.caused_by(step))
            yield step.title
            for line in _shortened(self._body(step, records), _MAX_LINES):
                yield f"    {line}"
            if with_messages:
                yield from (f"    {line}" for line in message_lines(records))

    def exchanges(self) -> Iterator[Exchange]:
        for step in self._runner.steps:
            said = None if step.match_only else step.said
            account = functools.partial(self._account, step)
            yield Exchange(step.title, step.room, said, account, step.works)

    def _account(self, step: Step) -> Account:
        records = list(self._runner.caused_by(step))
        return Account(self._body(step, records), records, self._stages_tried(step, records))

    def _body(self, step: Step, records: Sequence[Record]) -> list[str]:
        """A line that is added here shows in the report's page too."""
        body = [*self._routing(step, records), *search_lines(records), *_events(records, step.room)]
        if step.said and not step.match_only and step.end is not None:
            body += self._silence(step, records)
        body += [f"waits for an answer{_in(room, step.room)}" for room in sorted(step.asked_in)]
        if step.end is None:
            body.append("timed out" if step.timed_out else "still running")
        return body or [step.note or "nothing happened"]

    def _stages_tried(self, step: Step, records: Sequence[Record]) -> list[str]:
        if not (step.said and records) or _first(records, "ovos.utterance.cancelled"):
            return []
        session = records[0].frame.context.get("session") or {}
        barred = session.get("blacklisted_pipelines") or ()
        stages = [short_name(s) for s in session.get("pipeline") or () if s not in barred]
        winner = self._runner.match_of(step).stage
        if winner in stages:
            return stages[: stages.index(winner) + 1]
        return [] if winner or step.end is None else stages

    def _routing(self, step: Step, records: Sequence[Record]) -> Iterator[str]:
        match = self._runner.match_of(step)
        heard = self._runner.heard_by(step)
        if step.said and heard and heard != step.said:
            yield f"transformed to {heard!r}"
        if match.matched:
            name = f"{match.skill_id}:{match.intent}" if match.skill_id else match.intent
            slots = f" {shown}" if (shown := slots_to_show(match)) else ""
            yield Event("match", f"{match.stage} matched {name}{slots}")
        elif cancel := _first(records, "ovos.utterance.cancelled"):
            by = cancel.frame.context.get("cancel_by") or "a transformer"
            yield f"cancelled by {by}"
            return
        elif step.said and step.end is not None:
            engines = (short_name(upstream.plugin_of_stage(s)) for s in self._runner.stages)
            tried = ", ".join(dict.fromkeys(engines)) or "the device's own"
            yield Event("miss", f"no stage matched; tried {tried}", text="no stage matched")
        if not self._runner.stages:
            return  # A running device's stages and samples are not known.
        if step.said and step.end is not None and match.intent in (None, "fallback"):
            yield from refusals(records, match)
            if reasons := [f"{name} ({why})" for name, why in self._left_out.items()]:
                yield f"left out: {', '.join(reasons)}"
            yield from self._nearest_samples(step.said, records)

    def _nearest_samples(self, said: str, records: Sequence[Record]) -> Iterator[str]:
        lang = records[0].frame.data.get("lang", "") if records else ""
        intent_of_sample: dict[str, str] = {}
        for record in self._runner.records:
            data = record.frame.data
            if record.frame.topic in _TEMPLATE_TOPICS and same_language(
                str(data.get("lang")), lang
            ):
                name = (data.get("name") or data.get("intent_name") or "").rpartition(":")[2]
                intent_of_sample |= dict.fromkeys(data.get("samples") or (), name)
        sample = max(intent_of_sample, key=lambda line: _likeness(said, line), default="")
        if _likeness(said, sample) > _LEAST_LIKENESS:
            name = intent_of_sample[sample].removesuffix(".intent")
            yield f"nearest sample: {sample!r} in {name}.intent"
        names = sorted({name.removesuffix(".intent") for name in intent_of_sample.values()})
        yield _cut(f".intent files registered for {lang}: {', '.join(names) or 'none'}")

    def _silence(self, step: Step, records: Sequence[Record]) -> list[str]:
        spoke = any(record.frame.topic in captured.SPEECH for record in records)
        return [] if spoke or not self._runner.match_of(step).matched else ["spoke nothing"]


class BusTranscript:
    """For a bus that was only listened to."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._records = records

    def lines(self, *, with_messages: bool) -> Iterator[str]:
        lines = []
        for record in self._records:
            topic, data = record.frame.topic, record.frame.data
            if topic in _UTTERANCES:
                lines.append(
                    f"{session_of(record)} says {next(iter(data.get('utterances') or ()), '')!r}"
                )
            elif routed := _routed(record):
                lines.append(f"    {routed}")
            elif topic in captured.SPEECH:
                lines += (f"    {line}" for line in _events([record], session_of(record)))
        yield from _shortened(lines, _MAX_STEPS * 3)
        if with_messages:
            yield from message_lines(self._records)

    def exchanges(self) -> Iterator[Exchange]:
        """With no turns to go by, each utterance begins one."""
        records = list(self._records)
        starts = [n for n, r in enumerate(records) if n == 0 or r.frame.topic in _UTTERANCES]
        for start, end in itertools.pairwise([*starts, len(records)]):
            first = records[start]
            said = room = None
            if first.frame.topic in _UTTERANCES:
                said = str(next(iter(first.frame.data.get("utterances") or ()), ""))
                room = session_of(first)
            account = functools.partial(_overheard, records[start:end], room)
            yield Exchange("on the bus", room, said, account)


def _overheard(records: Sequence[Record], room: str | None) -> Account:
    return Account([*filter(None, map(_routed, records)), *_events(records, room)], records)


def _routed(record: Record) -> Event | None:
    topic, data = record.frame.topic, record.frame.data
    if topic in ("ovos.intent.unmatched", "complete_intent_failure"):
        return Event("miss", "no stage matched")
    if topic == "ovos.intent.matched":
        stage = short_name(data.get("pipeline_id") or "a stage")
        return Event("match", f"{stage} matched {data.get('intent_name')}")
    return None


def message_lines(records: Sequence[Record]) -> list[str]:
    lines = [
        _cut(f"| {r.frame.topic} [{session_of(r)}] {json.dumps(r.frame.data, ensure_ascii=False)}")
        for r in records
    ]
    return _shortened(lines, _MAX_MESSAGES)


def _events(records: Iterable[Record], room: str | None) -> Iterator[str]:
    on_screen: dict[str, object] = {}
    for record in records:
        topic, data = record.frame.topic, record.frame.data
        where = _in(session_of(record), room)
        if topic in captured.SPEECH:
            dialog = meta.get("dialog") if isinstance(meta := data.get("meta"), dict) else None
            sentence, source = data.get("utterance"), f"dialog {dialog}" if dialog else ""
            line = f"spoke {sentence!r}{f' ({source})' if source else ''}{where}"
            yield Event("speech", line, room=session_of(record), text=str(sentence), detail=source)
        elif topic in captured.AUDIO_STOP:
            yield Event("sound", f"stopped the audio{where}")
        elif topic in AUDIBLE and data.get("uri") not in ("snd/error.mp3", "snd/cancel.mp3"):
            yield Event("sound", _cut(f"played {data.get('uri') or 'a sound'}{where}"))
        elif played := player_line(record):
            yield played
        elif topic == "gui.value.set":
            on_screen |= {name: value for name, value in data.items() if not name.startswith("__")}
        elif record.unanswered:
            yield f"asked {topic}, and nobody answered: stand in with ovos(replies=...)"
        elif topic == "gui.page.show":
            line = f"showed {', '.join(map(str, data.get('page_names') or ()))}"
            values = (f"{name}: {value}" for name, value in on_screen.items() if value is not None)
            yield Event("screen", line, detail="\n".join(map(_cut, values)))
        elif topic.endswith(".stop.response") and data.get("result"):
            yield f"stopped {topic.removesuffix('.stop.response')}"


def _in(session: str, room: str | None) -> str:
    if session == room:
        return ""
    place = (
        "on the device itself (the default session)" if session == "default" else f"in {session}"
    )
    return f" {place}, not in {room}" if room else f" {place}"


def _likeness(said: str, template: str) -> float:
    """Up to 1 for the words that the template has, and up to 1 for looking alike."""
    words = set(re.findall(r"\w+", said.casefold()))
    shared = words & set(re.findall(r"\w+", template.casefold()))
    return len(shared) / max(len(words), 1) + difflib.SequenceMatcher(None, said, template).ratio()


def _first(records: Iterable[Record], topic: str) -> Record | None:
    return next((record for record in records if record.frame.topic == topic), None)


def _shortened(lines: list[str], limit: int) -> list[str]:
    if len(lines) <= limit:
        return lines
    half = limit // 2
    return [*lines[:half], f"... {len(lines) - 2 * half} more", *lines[-half:]]


def _cut(line: str) -> str:
    return line if len(line) <= _MAX_WIDTH else f"{line[: _MAX_WIDTH - 3]}..."
