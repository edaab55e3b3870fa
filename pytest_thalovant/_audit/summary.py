"""Adds up an audit from its reports, so that it is the same under xdist."""

from __future__ import annotations

import sys
from collections import Counter, defaultdict
from typing import Any

import pytest

from pytest_thalovant._project.known import Key, KnownMisses
from pytest_thalovant._report.entries import REMARKS
from pytest_thalovant._wording import share
from thalovant_skillkit._tools.atomic import WriteError

_COLUMNS = {
    "templates": "template lines",
    "keywords": "keyword intents",
    "rows": "rows",
    "unreviewed": "needs_manual rows",
    "neighbours": "neighbours' lines",
}
_MAX_LISTED = 20
_FURTHER = (
    "No handler ran: `pytest --ovos-explore` runs them. `thalovant-skillkit check` finds missing "
    "dialogs and translations."
)


class Summary:
    def __init__(self, config: pytest.Config, known: KnownMisses) -> None:
        self._config = config
        self._known = known
        self._outcomes: list[dict[str, Any]] = []
        self._skipped: Counter[str] = Counter()
        self._not_recorded = ""

    def pytest_runtest_logreport(self, report: Any) -> None:
        untried = getattr(report, "ovos_untried", ())
        self._skipped.update(untried)
        if outcomes := getattr(report, "ovos_audit", None):
            self._outcomes += outcomes
        elif report.skipped and not untried and "ovos_audit" in report.keywords:
            self._skipped[report.longrepr[2].removeprefix("Skipped: ")] += 1

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not self._config.option.ovos_record_misses or hasattr(self._config, "workerinput"):
            return
        missed: dict[Key, bool] = defaultdict(bool)
        for outcome in self._outcomes:
            missed[Key(*outcome["key"])] |= outcome["missed"] and outcome["recordable"]
        gone = [Key(*outcome["key"]) for outcome in self._outcomes if outcome["tally"] == "stale"]
        try:
            self._known.update(missed, gone)
        except WriteError as error:
            self._not_recorded = f"ERROR: --ovos-record-misses: {error}"
            session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR

    def pytest_unconfigure(self) -> None:
        # Last of all: pytest's own closing line counts the misses as expected.
        if self._not_recorded:
            print(self._not_recorded, file=sys.stderr)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self._outcomes and not self._skipped:
            return
        terminalreporter.section("OVOS audit")
        manual = [o["text"] for o in self._outcomes if o["tally"] == "unreviewed" and o["missed"]]
        lists = {
            "Taken by another skill:": self._thefts(),
            "Missed, but marked needs_manual:": sorted(manual),
            "Not translated:": [
                f"{lang}: {', '.join(names)}" for lang, names in self._untranslated().items()
            ],
            "Not tried:": [f"{why} ({n})" for why, n in sorted(self._skipped.items())],
        }
        told: list[str] = []
        for title, lines in lists.items():
            shown = lines if terminalreporter.verbosity > 0 else lines[:_MAX_LISTED]
            more = [f"... {len(lines) - len(shown)} more; -v lists all"] if shown != lines else []
            told += [title, *(f"  {line}" for line in shown + more)] if lines else ()
        told += self._accuracy() or ["no template or sentence was tried"]
        self._config.stash.setdefault(REMARKS, []).extend(told)
        for line in (*told, _FURTHER):
            terminalreporter.line(line)
        if self._config.option.ovos_record_misses and not self._not_recorded:
            terminalreporter.line(f"{self._known.path.name}: {len(self._known.entries)} recorded")

    def _thefts(self) -> list[str]:
        sentences = defaultdict(list)
        for thief, owner, sentence in filter(None, (o["theft"] for o in self._outcomes)):
            sentences[thief, owner].append(sentence)
        return [
            f"{thief} takes {len(taken)} from {owner}, such as {min(taken)!r}"
            for (thief, owner), taken in sorted(sentences.items())
        ]

    def _untranslated(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for key in sorted(Key(*one["key"]) for one in self._outcomes if one["untranslated"]):
            names[key.lang].append(key.intent)
        return names

    def _accuracy(self) -> list[str]:
        results: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
        for outcome in self._outcomes:
            if outcome["tally"] in _COLUMNS:
                results[Key(*outcome["key"]).lang][outcome["tally"]].append(not outcome["missed"])
        lacking = self._untranslated()
        return [
            f"{lang}: "
            + ", ".join(
                f"{share(sum(hits), len(hits))} {title}"
                for tally, title in _COLUMNS.items()
                if (hits := by_tally.get(tally))
            )
            + (f"; {len(lacking[lang])} not translated" if lang in lacking else "")
            for lang, by_tally in sorted(results.items())
        ]
