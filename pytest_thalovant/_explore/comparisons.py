"""Runs that should agree. A difference may be meant, so it is only ever a note."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pytest_thalovant._explore import script as acts
from pytest_thalovant._explore.causes import NOTE, Sighting
from pytest_thalovant._explore.explorer import Leads
from pytest_thalovant._explore.findings import Findings
from pytest_thalovant._explore.script import Act, Say, Setup
from pytest_thalovant._explore.source import mentions, settings_read
from pytest_thalovant._explore.visit import DoesNotLoad, Outcome, Visit
from pytest_thalovant._explore.words import UNKNOWN, Words
from pytest_thalovant._project.subjects import Subject

_FEW, _MOST_SETTINGS = 3, 8
# The second is for a device that is configured to be in UTC.
_HOST_ZONES = ("UTC", "Asia/Tokyo")
_SAME_SECONDS = 300
_SHORTEST_REMINDER = 30


class Comparisons:
    def __init__(
        self,
        setup: Setup,
        subjects: Sequence[Subject],
        words: Words,
        leads: Leads,
        findings: Findings,
        in_time: Callable[[], bool],
    ) -> None:
        self._setup, self._subjects, self._words = setup, subjects, words
        self._leads, self._findings, self._in_time = leads, findings, in_time
        self._openers = [talk for talk in leads.reached.values() if len(talk) == 1]

    def run(self) -> None:
        for compare in (self._restart, self._rooms, self._zone, self._settings):
            with suppress(DoesNotLoad):
                if self._in_time():
                    compare()
        self._findings.confirm()

    def _alone(self, conversation: Sequence[Act], setup: Setup | None = None) -> Outcome:
        """On a fresh device."""
        changed = any(isinstance(act, acts.Change) for act in conversation)
        with self._findings.visit(setup or self._setup, judged=not changed) as visit:
            return visit.run(conversation)

    def _each(self, visit: Visit) -> list[Outcome]:
        return [self._closed(visit, talk) for talk in self._openers if self._in_time()]

    def _closed(self, visit: Visit, conversation: Sequence[Act]) -> Outcome:
        outcome = visit.run(conversation)
        if outcome.asking:
            visit.do(acts.Silence())
        return outcome

    def _note(
        self,
        kind: str,
        title: str,
        conversation: Sequence[Act],
        got: Outcome,
        wanted: Outcome,
        setup: Setup | None = None,
    ) -> None:
        assert wanted.turn
        ending = acts.assertion_of_speech(wanted.spoken)
        detail = f"It said {got.spoken}, and otherwise {wanted.spoken}" * (
            got.spoken != wanted.spoken
        )
        sighting = Sighting(NOTE, kind, title, detail=detail, ending=ending)
        shows = got.spoken != wanted.spoken
        self._findings.add(sighting, setup or self._setup, [conversation] if shows else None)

    def _restart(self) -> None:
        reminders = [one for one in self._leads.reminders if one[1].seconds > _SHORTEST_REMINDER]
        for opening, wait in reminders[:_FEW]:
            restarted = [*opening, acts.Restart(), wait]
            got = self._alone(restarted)
            if got.turn and not got.spoken and (wanted := self._alone([*opening, wait])).spoken:
                title = f"what {_words_of(opening)} schedules is lost at a restart"
                self._note("lost at restart", title, restarted, got, wanted)

    def _rooms(self) -> None:
        words = self._words
        others = [*self._leads.vocabulary, *words.yes_and_no[1:], words.cancel, words.stop]
        for opening, follow_up in self._leads.open_ended[:_FEW]:
            again = [replace(act, room=acts.ELSEWHERE) for act in opening if isinstance(act, Say)]
            alone = [*opening, Say(follow_up)]
            meetings = [[*again, Say(text, acts.ELSEWHERE)] for text in others if text]
            with self._findings.visit(self._setup) as visit:
                if self._closed(visit, opening).asking:
                    # OVOS itself ends all of a skill's questions, whichever room says it.
                    meetings = [one for one in meetings if one[-1].text != words.stop]
                talks = [[*opening, *between, Say(follow_up)] for between in (again, *meetings)]
                usual = _outline(self._closed(visit, alone))
                odd = [
                    t
                    for t in talks
                    if self._in_time() and _outline(self._closed(visit, t)) != usual
                ]
            for talk in odd[:_FEW]:
                got, wanted = self._alone(talk), self._alone(alone)
                if got.turn and wanted.turn and _outline(got) != _outline(wanted):
                    title = f"after {_words_of(opening)}, another room's talk changes this room's"
                    self._note("rooms share state", title, talk, got, wanted)
                    break

    def _zone(self) -> None:
        if not self._openers or not mentions(self._subjects, "time", "date"):
            return
        with self._findings.visit(self._setup) as visit:
            in_utc = not visit.voice.clock.now.utcoffset()
            usual = self._each(visit)
        abroad = replace(self._setup, host_zone=_HOST_ZONES[in_utc])
        with self._findings.visit(abroad) as visit:
            pairs = list(zip(self._openers, usual, self._each(visit), strict=False))
        for talk in [talk for talk, one, other in pairs if not _agree(one, other)][:_FEW]:
            wanted, got = self._alone(talk), self._alone(talk, abroad)
            if _agree(wanted, got) or not _agree(wanted, self._alone(talk)):
                continue
            title = f"{_words_of(talk)} depends on the host's time zone, not the configured one"
            if wanted.gist == got.gist and wanted.scheduled:
                # An event that is early or late shows in the minutes around the right time.
                due = min(wanted.scheduled)
                talk = [*talk, *[acts.Wait(due - 120, jump=True)] * (due > 120), acts.Wait(240)]
                wanted, got = self._alone(talk), self._alone(talk, abroad)
            if wanted.turn:
                self._note("host's zone", title, talk, got, wanted, abroad)

    def _settings(self) -> None:
        for subject in self._subjects if self._openers else ():
            if not (read := dict(settings_read(subject))):
                continue
            with self._findings.visit(self._setup, judged=False) as visit:
                live = visit.voice.skill(subject.skill_id).settings
                values = {name: _other(live.get(name, default)) for name, default in read.items()}
                changes = {name: value for name, value in values.items() if value is not None}
                if not changes:
                    continue
                before = self._each(visit)
                visit.run([acts.Change(subject.skill_id, changes)])
                changed = self._each(visit)
                visit.run([acts.Restart()])
                rows = list(zip(self._openers, before, changed, self._each(visit), strict=False))
            stale = [row[0] for row in rows if row[1].gist == row[2].gist != row[3].gist]
            for talk in stale[:_FEW]:
                self._name_the_setting(talk, subject.skill_id, changes)

    def _name_the_setting(self, talk: list[Act], skill_id: str, changes: dict[str, Any]) -> None:
        for name in list(changes)[:_MOST_SETTINGS]:
            title = f"a change of the setting {name!r} takes effect only after a restart"
            if title in self._findings.found or not self._in_time():
                continue
            change = acts.Change(skill_id, {name: changes[name]})
            got = self._alone([change, *talk])
            wanted = self._alone([change, acts.Restart(), *talk])
            differs = got.turn and wanted.turn and got.gist != wanted.gist
            if differs and self._alone([acts.Restart(), *talk]).gist == got.gist:
                self._note("stale setting", title, [change, *talk], got, wanted)


def _words_of(conversation: Sequence[Act]) -> str:
    return repr(getattr(conversation[0], "text", ""))


def _outline(outcome: Outcome) -> object:
    """Without the values, which rooms may rightly share, such as the length of a list."""
    return outcome.turn and (outcome.turn.intent, outcome.turn.dialogs, outcome.asking)


def _agree(one: Outcome, other: Outcome) -> bool:
    if not (one.turn and other.turn):
        return True
    moments = zip(one.scheduled, other.scheduled, strict=False)
    return one.gist == other.gist and all(abs(a - b) < _SAME_SECONDS for a, b in moments)


def _other(value: Any) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + 1
    return UNKNOWN if isinstance(value, str) else None
