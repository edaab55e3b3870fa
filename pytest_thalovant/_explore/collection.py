"""Exploring's plugin: one item for each language, which share the budget."""

from __future__ import annotations

import math
import os
from collections.abc import Generator, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pytest_thalovant._errors import SetupError
from pytest_thalovant._explore.budget import Budget
from pytest_thalovant._explore.marker import MARKER
from pytest_thalovant._explore.summary import Summary, is_known
from pytest_thalovant._notices import say_now
from pytest_thalovant._options import options_from
from pytest_thalovant._project import subjects
from pytest_thalovant._project.known import FILE_NAME, KnownMisses
from pytest_thalovant._project.rows import language
from pytest_thalovant._real_time import real_monotonic

if TYPE_CHECKING:
    from pytest_thalovant._explore.run import Result, Run

_SECONDS_BETWEEN_LINES = 10


class FaultsFound(Exception):
    """Shown as its text alone."""


class Language(pytest.Item):
    def __init__(self, *, exploration: Exploration, lang: str, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.exploration = exploration
        self.lang = lang
        self.result: Result | None = None
        self.add_marker(MARKER)

    def runtest(self) -> None:
        try:
            self.result = result = self.exploration.explore(self.lang)
        except SetupError as error:
            raise FaultsFound(f"OVOS did not start in {self.lang}: {error}") from None
        faults = [one for one in result["findings"] if one["severity"] == "fault"]
        known = self.exploration.known
        new = [one for one in faults if not is_known(known, one, self.lang)]
        if new and not self.config.option.ovos_record_misses:
            lines = (
                f"{one['file']}:{one['line']}: " * bool(one["line"]) + one["title"] for one in new
            )
            raise FaultsFound("\n".join(lines))
        if faults:
            pytest.xfail(f"{len(faults)} known")
        if not result["reached"]:
            pytest.skip(f"nothing of the skill was reached in {self.lang}")

    def repr_failure(self, excinfo: Any, style: Any = None) -> Any:
        if isinstance(excinfo.value, FaultsFound):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"exploring {self.lang}"


class Languages(pytest.Collector):
    exploration: Exploration

    def collect(self) -> Iterator[pytest.Item]:
        for lang in self.exploration.langs:
            yield Language.from_parent(self, name=lang, exploration=self.exploration, lang=lang)


class Exploration:
    def __init__(self, config: pytest.Config) -> None:
        option = config.option
        if option.ovos_budget is not None and not option.ovos_budget > 0:
            raise pytest.UsageError("--ovos-budget takes a positive number of seconds")
        if option.ovos_device:
            raise pytest.UsageError("exploring needs its guard, so it cannot use --ovos-device")
        self._config = config
        self._own = subjects.own_skills(config)
        self._others = subjects.neighbours(config, [one.skill_id for one in self._own])
        first = language(next(iter(options_from(config).langs), None)) or "en-US"
        langs = {lang for subject in self._own for lang in subject.locales} or {first}
        chosen = subjects.chosen_languages(config, langs) or langs
        main = subjects.nearest(first, chosen)
        self.langs = sorted(chosen, key=lambda lang: (lang != main, lang))
        self.known = KnownMisses(config.rootpath / FILE_NAME).faults()
        self._selected = self.langs
        self._budget = Budget(option.ovos_budget)
        self._last_line = real_monotonic()
        config.pluginmanager.register(Summary(config, self.known), "ovos-explore-summary")

    @cached_property
    def _run(self) -> Run:
        from pytest_thalovant._explore.run import Run

        config, everyone = self._config, (*self._own, *self._others)
        sources = list(dict.fromkeys(subject.source for subject in everyone))
        options = options_from(config, {"skills": sources})
        ids = {subject.skill_id for subject in everyone}
        if len(self._own) == 1 and options.settings and not ids & options.settings.keys():
            # Neighbours must not make the project's own plain settings ambiguous.
            options = replace(options, settings={self._own[0].skill_id: options.settings})
        named = [
            one if isinstance(one, str) else os.path.relpath(one, config.rootpath)
            for one in sources
        ]
        return Run(config, self._own, options, [] if named == ["."] else named)

    def explore(self, lang: str) -> Result:
        workers = getattr(self._config, "workerinput", {}).get("workercount", 1)
        left = math.ceil(len(self._selected[self._selected.index(lang) :]) / workers)
        # The main language is the only one with comparisons, and gets two shares.
        main = lang == self.langs[0]
        self._budget.share((1 + main) / (left + main))
        return self._run.explore(lang, main=main, budget=self._budget, tell=self._tell)

    def _tell(self, line: str) -> None:
        if real_monotonic() - self._last_line < _SECONDS_BETWEEN_LINES:
            return
        self._last_line = real_monotonic()
        say_now(line)

    def pytest_sessionstart(self) -> None:
        from pytest_thalovant._explore.guard import listen

        listen()

    def pytest_ignore_collect(self) -> bool | None:
        return True if self._config.option.ovos_explore_only else None

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        report = yield
        if isinstance(collector, pytest.Session):
            languages = Languages.from_parent(
                collector, name="explore", nodeid="explore", path=self._own[0].module_file
            )
            languages.exploration = self
            report.result.append(languages)
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        yield
        # Last, since the guard stays on the skill's code.
        items.sort(key=lambda i: self.langs.index(i.lang) if isinstance(i, Language) else -1)
        self._selected = [item.lang for item in items if isinstance(item, Language)]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if report.when == "call" and isinstance(item, Language) and item.result:
            report.ovos_explored = item.result
            report.sections = []  # The log of hundreds of turns.
        return report
