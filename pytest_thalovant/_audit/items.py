"""The pytest items of an audit, and how each is judged."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import pytest

from pytest_thalovant._audit import KNOWN_MISSES
from pytest_thalovant._errors import SetupError, SkillError
from pytest_thalovant._project.known import Key, KnownMisses
from pytest_thalovant._project.locale import Locale
from pytest_thalovant._project.rows import Row
from pytest_thalovant._project.subjects import Subject, files_under
from pytest_thalovant._wording import near_misses

if TYPE_CHECKING:
    from pytest_thalovant._audit.stage import Stage
    from pytest_thalovant._voice.routing import Match

# What a stage with no intents reports as its match.
NOT_INTENTS = ("fallback", "common_query", "stop", "global_stop", "converse", "get_response")
_MAX_SHOWN = 300
_BROKEN_SLOT = (
    ". The installed ovos-padatious drops the } of a slot that ends a line: put a word after the "
    "slot, or use a newer stack"
)


class AuditFailure(Exception):
    """Shown as its text alone."""


@dataclass
class Outcome:
    """What the summary needs of an item. It travels on the report, as a dict."""

    key: Key
    #: What it counts as: `templates`, `keywords`, `rows`, `unreviewed`, `neighbours` or `stale`.
    tally: str | None = None
    missed: bool = False
    recordable: bool = True
    #: Who took its sentences: the thief, the owner, and a sentence.
    theft: tuple[str, str, str] | None = None
    text: str = ""
    #: With this, a miss counts against its language and fails nothing.
    excuse: str = ""
    untranslated: bool = False


class AuditRun(Protocol):
    """What an item needs of the audit that it is part of."""

    own_ids: list[str]
    skill_ids: set[str]
    known: KnownMisses
    load_checked: set[str]

    def stage(self, lang: str) -> Stage: ...
    def close(self) -> None: ...


class Check(pytest.Item):
    #: Its place among the items of its language.
    order = 1

    def __init__(self, *, audit: AuditRun, row: Row, file: str, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.audit = audit
        self.row = row
        self.file = file
        self.lang = row.lang or ""
        self.key = Key(file, self.lang, row.intent or "", row.text)
        self.outcomes: list[Outcome] = []
        #: What it left out, each with the reason.
        self.untried: list[str] = []
        self.add_marker("ovos_audit")

    def problems(self, outcome: Outcome) -> Iterator[str]:
        raise NotImplementedError

    def runtest(self) -> None:
        outcome = Outcome(self.key)
        self.weigh(outcome, self.problems(outcome))
        self.conclude()

    def weigh(self, outcome: Outcome, found: Iterable[str]) -> None:
        try:
            problems = list(found)
        except (SkillError, SetupError) as error:
            problems = [str(error)]
        outcome.missed = bool(problems)
        outcome.text = "\n".join(f"{self.file}:{self.row.line}: {one}" for one in problems)
        self.outcomes.append(outcome)

    def conclude(self) -> None:
        failures, expected = [], []
        recording = self.config.option.ovos_record_misses
        for outcome in self.outcomes:
            if outcome.excuse:
                outcome.recordable = False
                expected += [f"{outcome.excuse}: {outcome.text}"] * outcome.missed
                continue
            known = self.audit.known.entries.get(outcome.key) if outcome.recordable else None
            if outcome.missed and (known or (recording and outcome.recordable)):
                expected.append(f"known miss: {outcome.text}")
            elif outcome.missed:
                failures.append(outcome.text)
            elif known and not (recording or known.get("flaky")):
                key = outcome.key
                name = f"{key.intent}: {key.text}" if key != self.key else key.text
                failures.append(
                    f"{self.file}:{self.row.line}: {name!r} passes now: take it out of "
                    f"{KNOWN_MISSES}, or run with --ovos-record-misses"
                )
        if failures:
            raise AuditFailure("\n".join(failures))
        if expected:
            pytest.xfail("\n".join(expected))

    def stage(self) -> Stage:
        stage = self.audit.stage(self.lang)
        if stage.failure and self.lang in self.audit.load_checked:
            pytest.skip(f"the skill did not load in {self.lang}")
        if stage.failure:
            raise AuditFailure(f"nothing can be matched in {self.lang}: {stage.failure}")
        return stage

    def repr_failure(self, excinfo: Any, style: Any = None) -> Any:
        if isinstance(excinfo.value, AuditFailure):
            return str(excinfo.value)
        if isinstance(excinfo.value, pytest.xfail.Exception):
            return excinfo.value.msg  # Formatting a traceback would cost more than the match.
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.row.line - 1, f"{self.path.name}::{self.name}"


class Loads(Check):
    order = 0

    def problems(self, outcome: Outcome) -> Iterator[str]:
        if failure := self.audit.stage(self.lang).failure:
            if not isinstance(failure, SkillError):
                raise AuditFailure(f"OVOS did not start in {self.lang}: {failure}") from failure
            yield f"in {self.lang}, {failure}"
        else:
            self.untried = self.audit.stage(self.lang).beyond_the_audit()


class ShutsDown(Check):
    order = 2

    def problems(self, outcome: Outcome) -> Iterator[str]:
        stage = self.stage()
        try:
            stage.shut_down()
        except SkillError as error:
            yield f"while shutting down in {self.lang}, {error}"
        finally:
            self.audit.close()


class Malformed(Check):
    def problems(self, outcome: Outcome) -> Iterator[str]:
        outcome.recordable = False
        yield str(self.row.fault)


class Unread(Check):
    """A file of test sentences that is left out, so that nobody takes it for checked."""

    def runtest(self) -> None:
        pytest.skip(f"{self.file} is not read: {self.row.unread}")


class Sentence(Check):
    """A row of a data file."""

    def problems(self, outcome: Outcome) -> Iterator[str]:
        row, stage = self.row, self.stage()
        outcome.tally = "unreviewed" if row.needs_manual else "rows"
        outcome.excuse = "needs_manual" if row.needs_manual else ""
        match = stage.match(row.text, self.contexts(stage))
        if row.intent is None:
            if self.is_ours(match) and (not row.high_only or str(match.stage).endswith("high")):
                yield f"{shown(row.text)} must match no intent, but {taker(match)}"
        elif not self.reaches(match):
            yield self.miss(row.text, match, outcome) + self._unknown_intent(stage)
        elif row.intent == "common_query":
            yield from self._answer_problems(stage)
        else:
            yield from self._slot_problems(match.slots)

    @property
    def owners(self) -> list[str]:
        # Files outlive their skill's ids, so an id that is not loaded means the audited skill.
        named = self.row.skill_id
        return [named] if named and named in self.audit.skill_ids else self.audit.own_ids

    def reaches(self, match: Match) -> bool:
        return match.intent == self.row.intent and match.skill_id in self.owners

    def is_ours(self, match: Match) -> bool:
        return match.skill_id in self.audit.own_ids and match.intent not in NOT_INTENTS

    def contexts(self, stage: Stage) -> Collection[str]:
        """What the session needs for the intent to be open to it. Skips a disabled intent."""
        for owner in self.owners:
            if found := stage.registered.get((owner, self.row.intent or "")):
                if found.disabled:
                    pytest.skip(f"{self.row.intent} is disabled when the skill starts")
                return found.contexts
        return ()

    def miss(self, sentence: str, match: Match, outcome: Outcome) -> str:
        if match.skill_id in self.audit.skill_ids and match.intent not in NOT_INTENTS:
            thief, owner = f"{match.skill_id}:{match.intent}", f"{self.owners[0]}:{self.row.intent}"
            if match.skill_id not in self.owners:
                outcome.theft = outcome.theft or (thief, owner, sentence)
        return f"{shown(sentence)} should reach {self.row.intent}, but {taker(match)}"

    def _unknown_intent(self, stage: Stage) -> str:
        names = [name for owner, name in stage.registered if owner in self.owners]
        if self.row.intent in (*names, *NOT_INTENTS):
            return ""
        hint = near_misses(self.row.intent or "", names, noun="intents")
        return f". The skill has no such intent in {self.lang}. {hint}"

    def _slot_problems(self, slots: dict[str, Any]) -> Iterator[str]:
        for name, wanted in self.row.slots.items():
            if slots.get(name) is None:
                yield f"{shown(self.row.text)} gave no {name!r}, only {slots}"
            elif wanted is not None and str(slots[name]).casefold() != wanted.casefold():
                yield f"{shown(self.row.text)} gave {name}={slots[name]!r}, not {wanted!r}"

    def _answer_problems(self, stage: Stage) -> Iterator[str]:
        answer = next((one for one in stage.answers if one.get("skill_id") in self.owners), {})
        yield from self._slot_problems(answer.get("callback_data") or {})
        if limits := self.row.confidence:
            conf = answer.get("conf")
            if not (isinstance(conf, int | float) and limits[0] <= conf <= limits[1]):
                low, high = limits
                yield f"{shown(self.row.text)} has confidence {conf}, not {low} to {high}"


class Template(Sentence):
    """A line of an `.intent` file. A neighbour's fails only if the audited skill takes it."""

    def __init__(self, *, locale: Locale, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.locale = locale

    def problems(self, outcome: Outcome) -> Iterator[str]:
        row = self.row
        own = row.skill_id in self.audit.own_ids
        outcome.tally = "templates" if own else "neighbours"
        if row.fault:
            yield f"OVOS cannot use {shown(row.text) if row.text else 'the file'}: {row.fault}"
            return
        stage = self.stage()
        registered = stage.registered.get((row.skill_id or "", row.intent or ""))
        if registered is None:
            pytest.skip(f"{row.intent}.intent is not registered")
        contexts = self.contexts(stage)
        for fillings in self.locale.sentences(row.text, self.config.option.ovos_samples):
            # One slot value may be another intent's own word: it takes a miss with each to fail.
            misses = []
            for sentence in fillings:
                if any(_has_phrase(sentence, phrase) for phrase in registered.blacklist):
                    continue
                match = stage.match(sentence, contexts)
                if self.reaches(match) if own else not self.is_ours(match):
                    break
                misses.append((sentence, match))
            else:
                for sentence, match in misses[:1]:
                    yield self.miss(sentence, match, outcome) + self._hint(sentence, stage)

    def _hint(self, sentence: str, stage: Stage) -> str:
        wordings = self.locale.wordings(
            self.row.text, self.config.option.ovos_samples, self.row.text
        )
        ends_in_a_slot = any(
            re.search(r"\}\W*$", wording) and sentence.startswith(wording.partition("{")[0])
            for wording in wordings
        )
        own = self.row.skill_id in self.audit.own_ids
        return _BROKEN_SLOT if own and ends_in_a_slot and stage.breaks_last_slots else ""


class Registered(Check):
    """An `.intent` file as a whole."""

    def __init__(self, *, subject: Subject, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.subject = subject

    def problems(self, outcome: Outcome) -> Iterator[str]:
        name, registered = self.row.intent or "", self.stage().registered
        if (self.subject.skill_id, name) in registered:
            return
        call = re.compile(rf"register_intent\w*\(\s*[\"']{re.escape(name)}\.intent".encode())
        sources = (p for p in files_under(self.subject.module_file.parent) if p.suffix == ".py")
        if any(call.search(source.read_bytes()) for source in sources):
            pytest.skip(f"{name}.intent is not registered when the skill starts")
        yield (
            f"the skill registers no {name}.intent in {self.lang}, so nothing in this file can be "
            "said: give it lines and a handler, correct its name, or delete it"
        )


class Stale(Check):
    """An entry of the known misses whose row is gone."""

    def __init__(self, *, key: Key, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.key = key

    def runtest(self) -> None:
        if self.config.option.ovos_record_misses:
            self.outcomes = [Outcome(self.key, tally="stale")]
            return
        raise AuditFailure(
            f"{KNOWN_MISSES}: {self.key.file} no longer has {shown(self.key.text)}: take the "
            "entry out, or run with --ovos-record-misses"
        )


def _has_phrase(sentence: str, phrase: str) -> bool:
    return f" {phrase} " in f" {sentence.lower()} "


def shown(text: str) -> str:
    return repr(text if len(text) <= _MAX_SHOWN else f"{text[:_MAX_SHOWN]}...")


def taker(match: Match) -> str:
    if not match.matched:
        return "nothing matched"
    name = f"{match.skill_id}:{match.intent}" if match.skill_id else match.intent
    return f"{name} took it ({match.stage}{f', {match.slots}' if match.slots else ''})"
