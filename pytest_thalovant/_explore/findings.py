"""Turns a sighting into a finding: seen again on a fresh device, in as few acts as will do."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import TypedDict

from pytest_thalovant._explore import script as acts
from pytest_thalovant._explore.causes import FAULT, Sighting
from pytest_thalovant._explore.conditions import OFFLINE
from pytest_thalovant._explore.guard import Refusal
from pytest_thalovant._explore.script import Script, Setup
from pytest_thalovant._explore.visit import DoesNotLoad, Venue, Visit, visiting
from pytest_thalovant._report import Conversation
from pytest_thalovant._report.conversation import conversation_of

_MOST_REPLAYS, _LATE_REPLAYS = 16, 2


class Finding(TypedDict):
    """Plain data, which crosses from an xdist worker."""

    severity: str
    kind: str
    #: What findings are grouped by.
    cause: str
    title: str
    #: Other titles that the same cause had.
    also: list[str]
    file: str
    line: int
    #: Its name among the known misses.
    text: str
    detail: str
    world: str
    languages: list[str]
    acts: int
    test: str
    conversation: Conversation


@dataclass
class Casebook:
    """What one process has confirmed. Another language's sighting of it needs no replay."""

    #: For the tests' marker, if the project's own options would not load them.
    skills: Sequence[str]
    with_chats: bool
    confirmed: dict[str, Finding] = field(default_factory=dict)


class Findings:
    """Of one language."""

    def __init__(
        self, venue: Venue, book: Casebook, stop: str | None, in_time: Callable[[], bool]
    ) -> None:
        self.found: dict[str, Finding] = {}
        self.refusals: set[Refusal] = set()
        self.with_chats = book.with_chats
        self._venue, self._book, self._stop, self._in_time = venue, book, stop, in_time
        self._waiting: dict[str, list[tuple[Sighting, Setup, Script]]] = {}

    @contextmanager
    def visit(self, setup: Setup, *, judged: bool = True) -> Iterator[Visit]:
        """If it is `judged`, what goes wrong in it waits for `confirm`."""
        try:
            with visiting(self._venue, setup, self._stop) as visit:
                yield visit
        except DoesNotLoad as failure:
            self.refusals.update(failure.refusals)
            if failure.sighting and judged and not self._is_old_news(failure.sighting, setup):
                self.add(failure.sighting, setup, [])
            raise
        self.refusals.update(visit.refusals)
        for sighting, history in visit.sightings if judged else ():
            self._waiting.setdefault(sighting.cause, []).append((sighting, setup, history))

    def confirm(self) -> None:
        """Call it between visits."""
        waiting, self._waiting = self._waiting, {}
        for cause, cases in waiting.items():
            cases.sort(key=lambda case: (case[0].severity != FAULT, acts.length(case[2][-1:])))
            sighting, setup, history = cases[0]
            if self._is_old_news(sighting, setup):
                continue
            earlier = self.found.get(cause)
            if earlier is None or (earlier["severity"], sighting.severity) == ("note", FAULT):
                self._confirm(sighting, setup, history)
            finding = self.found[cause]
            if sighting.kind.startswith("Missing"):
                titles = {*finding["also"], *(case[0].title for case in cases)}
                titles = {title for title in titles if "<language>" not in title}
                finding["also"] = sorted(titles - {finding["title"]})

    def _is_old_news(self, sighting: Sighting, setup: Setup) -> bool:
        """A line that fails offline fails in every world, with another exception each time.

        And what OVOS makes of a bad answer is not worth a note.
        """
        place = (sighting.place.file, sighting.place.line)
        if setup.world != OFFLINE and sighting.severity != FAULT:
            return True
        return setup.world != OFFLINE and any(
            (one["file"], one["line"]) == place and one["severity"] == FAULT and one["line"]
            for one in self.found.values()
        )

    def _confirm(self, sighting: Sighting, setup: Setup, history: Script) -> None:
        known = self._book.confirmed.get(sighting.cause)
        if known and known["severity"] == sighting.severity:
            also = [sighting.title] * sighting.kind.startswith("Missing")
            self.found[sighting.cause] = {**known, "languages": [setup.lang], "also": also}
            return
        if not history:
            self.add(sighting, setup, [[acts.Restart()]] if sighting.severity == FAULT else [])
            return
        # The state that it needs is often recent, and a whole visit is slow to shorten.
        sizes = (1, 5, 25, len(history)) if sighting.severity == FAULT else (1,)
        for size in sorted({min(size, len(history)) for size in sizes}):
            if again := self._replay(sighting, setup, history[-size:]):
                self._shorten(setup, *again)
                return
        self.add(sighting.as_note("seen once, and not again"), setup, history[-1:])

    def _shorten(self, setup: Setup, seen: Sighting, script: Script, chat: Conversation) -> None:
        replays = _MOST_REPLAYS if seen.severity == FAULT else 0
        shorter = _shorter(script)
        replays = replays if self._in_time() else min(replays, _LATE_REPLAYS)
        while replays and (candidate := next(shorter, None)):
            replays -= 1
            if again := self._replay(seen, setup, candidate):
                seen, script, chat = again
                shorter = _shorter(script)
        self.add(seen, setup, script, chat)
        self._book.confirmed[seen.cause] = self.found[seen.cause]

    def _replay(
        self, sighting: Sighting, setup: Setup, script: Script
    ) -> tuple[Sighting, Script, Conversation] | None:
        with suppress(DoesNotLoad):
            with self.visit(setup, judged=False) as visit:
                for conversation in script:
                    visit.run(conversation)
                chat = self.chat_of(visit)
            for seen, history in visit.sightings:
                if (seen.cause, seen.severity) == (sighting.cause, sighting.severity):
                    return seen, history, chat
        return None

    def chat_of(self, visit: Visit) -> Conversation:
        chat = conversation_of(visit.voice) if self._book.with_chats else []
        for event in (event for step in chat for event in step["events"]):
            if event["kind"] == "error":
                event["detail"] = ""  # The finding has the traceback, and shorter.
        return chat

    def add(
        self,
        sighting: Sighting,
        setup: Setup,
        script: Script | None,
        chat: Conversation | None = None,
    ) -> None:
        """With no `script` it has no test. An empty one is a test of loading."""
        place = sighting.place
        where = f"{place.function} {place.line or ''}" if place.file else sighting.title
        kind = re.sub("(?<=[a-z])(?=[A-Z])", " ", sighting.kind.partition(" in ")[0])
        test = ""
        if script or (script is not None and sighting.severity == FAULT):
            test = acts.test_of(
                f"{kind} in {where}" if place.file else where,
                setup,
                script,
                seed=self._venue.seed,
                skills=self._book.skills,
                ending=sighting.ending,
            )
        self.found[sighting.cause] = Finding(
            severity=sighting.severity,
            kind=sighting.kind,
            cause=sighting.cause,
            title=sighting.title,
            also=[],
            file=place.file,
            line=place.line,
            text=sighting.lasting_name,
            detail=sighting.detail,
            world=setup.world,
            languages=[setup.lang],
            acts=acts.length(script or ())[0],
            test=test,
            conversation=chat or [],
        )


def _shorter(script: Script) -> Iterator[Script]:
    """Less of the earlier conversations, by halves, and then less of each."""
    earlier, size = script[:-1], len(script) - 1
    while size:
        for start in range(0, len(earlier), size):
            yield [*earlier[:start], *earlier[start + size :], script[-1]]
        size //= 2
    if len(last := script[-1]) > 2:
        yield [*earlier, last[-1:]]
        yield [*earlier, [last[0], last[-1]]]
    for number, conversation in enumerate(script):
        for place in range(len(conversation) - (number == len(earlier))):
            fewer = [*conversation[:place], *conversation[place + 1 :]]
            yield [one for one in (*script[:number], fewer, *script[number + 1 :]) if one]
