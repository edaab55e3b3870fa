"""The account of a test's conversation that is shown when it fails."""

from __future__ import annotations

import difflib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from pytest_thalovant._voice.pipeline import short_name
from pytest_thalovant._voice.turn import AUDIBLE, session_of
from pytest_thalovant.rig import Record, captured
from thalovant_skillkit._runtime.languages import same_language

if TYPE_CHECKING:
    from pytest_thalovant._voice.runner import Runner, Step

_MAX_STEPS = 12
_MAX_LINES = 14
_MAX_MESSAGES = 200
_MAX_WIDTH = 160
_LEAST_LIKENESS = 0.5
_TEMPLATE_TOPICS = ("padatious:register_intent", "ovos.intent.register.template")


class Transcript:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    def lines(self, *, with_messages: bool) -> Iterator[str]:
        steps = self._runner.steps
        if len(steps) > _MAX_STEPS:
            yield f"... {len(steps) - _MAX_STEPS} earlier steps"
        for step in steps[-_MAX_STEPS:]:
            records = list(self._runner.caused_by(step))
            yield step.title
            body = [*self._routing(step, records), *_events(records, step.room)]
            if step.said and not step.match_only and step.end is not None:
                body += self._silence(step, records)
            body += [f"waits for an answer{_in(room, step.room)}" for room in sorted(step.asked_in)]
            if step.end is None:
                body.append("timed out" if step.timed_out else "still running")
            for line in _shortened(body or [step.note or "nothing happened"], _MAX_LINES):
                yield f"    {line}"
            if with_messages:
                yield from (f"    {line}" for line in message_lines(records))

    def _routing(self, step: Step, records: Sequence[Record]) -> Iterator[str]:
        match = self._runner.match_of(step)
        heard = self._runner.heard_by(step)
        if step.said and heard and heard != step.said:
            yield f"transformed to {heard!r}"
        if match.matched:
            name = f"{match.skill_id}:{match.intent}" if match.skill_id else match.intent
            yield f"{match.stage} matched {name}{f' {match.slots}' if match.slots else ''}"
        elif cancel := _first(records, "ovos.utterance.cancelled"):
            by = cancel.frame.context.get("cancel_by") or "a transformer"
            yield f"cancelled by {by}"
            return
        elif step.said and step.end is not None:
            engines = (short_name(stage).rsplit("-", 1)[0] for stage in self._runner.stages)
            yield f"no stage matched; tried {', '.join(dict.fromkeys(engines))}"
        if step.said and step.end is not None and match.intent in (None, "fallback"):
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
            if topic in ("recognizer_loop:utterance", "ovos.utterance.handle"):
                lines.append(
                    f"{session_of(record)} says {next(iter(data.get('utterances') or ()), '')!r}"
                )
            elif topic in ("ovos.intent.unmatched", "complete_intent_failure"):
                lines.append("    no stage matched")
            elif topic == "ovos.intent.matched":
                stage = short_name(data.get("pipeline_id") or "a stage")
                lines.append(f"    {stage} matched {data.get('intent_name')}")
            elif topic in captured.SPEECH:
                lines += (f"    {line}" for line in _events([record], session_of(record)))
        yield from _shortened(lines, _MAX_STEPS * 3)
        if with_messages:
            yield from message_lines(self._records)


def message_lines(records: Sequence[Record]) -> list[str]:
    lines = [
        _cut(f"| {r.frame.topic} [{session_of(r)}] {json.dumps(r.frame.data, ensure_ascii=False)}")
        for r in records
    ]
    return _shortened(lines, _MAX_MESSAGES)


def _events(records: Iterable[Record], room: str | None) -> Iterator[str]:
    for record in records:
        topic, data = record.frame.topic, record.frame.data
        where = _in(session_of(record), room)
        if topic in captured.SPEECH:
            dialog = meta.get("dialog") if isinstance(meta := data.get("meta"), dict) else None
            yield f"spoke {data.get('utterance')!r}{f' (dialog {dialog})' if dialog else ''}{where}"
        elif topic in captured.AUDIO_STOP:
            yield f"stopped the audio{where}"
        elif topic in AUDIBLE and data.get("uri") not in ("snd/error.mp3", "snd/cancel.mp3"):
            yield _cut(f"played {data.get('uri') or 'a sound'}{where}")
        elif topic == "gui.page.show":
            yield f"showed {', '.join(map(str, data.get('page_names') or ()))}"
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
