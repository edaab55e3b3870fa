"""`--ovos-cov`: the intents and dialogs that no test reached."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pytest_thalovant._project import subjects
from pytest_thalovant._project.locale import Locale
from pytest_thalovant._project.registrations import INTENT_TOPICS, intent_named_in
from pytest_thalovant._project.rows import bare, language
from pytest_thalovant._watching import WATCH
from pytest_thalovant._wording import share
from pytest_thalovant.rig import captured, upstream

if TYPE_CHECKING:
    from pytest_thalovant._watching.watch import Watch
    from pytest_thalovant.rig import Frame

#: What happened (`loaded`, `registered`, `intent` or `dialog`), the skill, the language, a name.
_Fact = tuple[str, str, str, str]


class Coverage:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._floor = config.option.ovos_cov_fail_under
        if self._floor is not None and not 0 <= self._floor <= 100:
            raise pytest.UsageError("--ovos-cov-fail-under takes a percentage from 0 to 100")
        try:
            self._locales = {s.skill_id: s.locales for s in subjects.own_skills(config)}
        except pytest.UsageError:
            self._locales = {}
        #: With no skill project here, whatever the tests load is measured.
        self._open = not self._locales
        langs = {lang for locales in self._locales.values() for lang in locales}
        self._chosen = subjects.chosen_languages(config, langs) if langs else None
        self._facts: set[_Fact] = set()
        self._folders: dict[str, str] = {}
        self._rendered: set[upstream.Rendered] = set()
        self._langs: dict[str, list[str]] = {}
        self._patches: ExitStack | None = None
        self._explored: tuple[dict[str, str], set[_Fact]] | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._rendered.clear()
        self._langs = {}
        self._explored = None
        watched = "_ovos_watch" in getattr(item, "fixturenames", ())
        if self._patches is None and (watched or item.get_closest_marker("ovos_explore")):
            self._patches = ExitStack()
            self._patches.enter_context(upstream.following_dialogs(self._rendered.add))

    def count(self, watch: Watch) -> None:
        """For an item that opens voices of its own: call it before each one closes."""
        langs = {n: [s.core_lang, *s.secondary_langs] for n, s in watch.skills.items()}
        folders, facts = self._explored = self._explored or ({}, set())
        folders |= {name: str(Path(s.res_dir, "locale")) for name, s in watch.skills.items()}
        facts |= {*_facts_of(watch, langs), *self._rendered_in(folders)}

    def pytest_unconfigure(self) -> None:
        if self._patches:
            self._patches.close()

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        watch = item.stash.get(WATCH, None)
        report = yield
        if watch and report.when == "call":
            # Read now: they come from the configuration, which the teardown puts back.
            self._langs = {n: [s.core_lang, *s.secondary_langs] for n, s in watch.skills.items()}
        if watch and report.when == "teardown":
            folders = {name: str(Path(s.res_dir, "locale")) for name, s in watch.skills.items()}
            facts = {*_facts_of(watch, self._langs), *self._rendered_in(folders)}
            report.ovos_cov = (folders, sorted(facts))
        elif self._explored and report.when == "teardown":
            report.ovos_cov = (self._explored[0], sorted(self._explored[1]))
        return report

    def _rendered_in(self, folders: dict[str, str]) -> Iterator[_Fact]:
        for _, _, file, lang in list(self._rendered):
            for skill_id, folder in folders.items():
                if file.startswith(folder + os.sep):
                    inner = file[len(folder) + 1 :]
                    yield "dialog", skill_id, lang or inner.partition(os.sep)[0], Path(file).stem

    def pytest_runtest_logreport(self, report: Any) -> None:
        if seen := getattr(report, "ovos_cov", None):
            self._folders |= seen[0]
            self._facts.update(map(tuple, seen[1]))

    @cached_property
    def _table(self) -> dict[tuple[str, str], dict[str, dict[str, bool]]]:
        """By skill and language, then by kind: whether each name was reached."""
        if self._open:
            self._locales = {s: subjects.locales_in(Path(f)) for s, f in self._folders.items()}
        names: dict[tuple[str, str, str], set[str]] = defaultdict(set)
        for what, skill_id, tag, name in self._facts:
            if skill_id in self._locales and (lang := language(tag)):
                lang = subjects.nearest(lang, self._locales[skill_id]) or lang
                names[what, skill_id, lang].add(name)
        table = {}
        for skill_id, locales in sorted(self._locales.items()):
            loaded = {lang for what, one, lang in names if (what, one) == ("loaded", skill_id)}
            # A skill that no test loads must not pass for covered.
            for lang in sorted(self._chosen or loaded or locales):
                intents = _stems(locales.get(lang), ".intent")
                intents |= names["registered", skill_id, lang]
                kinds = {"intent": intents, "dialog": _stems(locales.get(lang), ".dialog")}
                table[skill_id, lang] = {
                    kind: {name: name in names[kind, skill_id, lang] for name in sorted(known)}
                    for kind, known in kinds.items()
                }
        return table

    def _total(self) -> tuple[int, int]:
        hits = [hit for row in self._table.values() for c in row.values() for hit in c.values()]
        return sum(hits), len(hits)

    def _falls_short(self) -> bool:
        reached, everything = self._total()
        return bool(self._floor) and (not everything or reached * 100 < self._floor * everything)

    def _is_reporting(self) -> bool:
        return not (hasattr(self._config, "workerinput") or self._config.option.collectonly)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        green = session.exitstatus == pytest.ExitCode.OK
        if green and self._is_reporting() and self._falls_short():
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self._is_reporting():
            return
        terminalreporter.section("OVOS coverage")
        for (skill_id, lang), row in self._table.items():
            shares = (f"{share(sum(c.values()), len(c))} {kind}s" for kind, c in row.items())
            terminalreporter.line(f"{skill_id} {lang}: {', '.join(shares)}")
            for kind, reached in row.items():
                if missing := [name for name, hit in reached.items() if not hit]:
                    terminalreporter.line(f"  {kind}s not reached: {', '.join(missing)}")
        for skill_id, locales in sorted(self._locales.items()):
            if rest := [lang for lang in locales if (skill_id, lang) not in self._table]:
                terminalreporter.line(f"{skill_id}, not counted: {', '.join(rest)}")
        terminalreporter.line(f"total: {share(*self._total())}")
        if self._falls_short():
            terminalreporter.line(f"FAILED: less than the required {self._floor:g}%", red=True)


def _stems(locale: Locale | None, suffix: str) -> set[str]:
    return {path.stem for path in locale.files(suffix)} if locale else set()


def _facts_of(watch: Watch, langs: dict[str, list[str]]) -> Iterator[_Fact]:
    for skill_id, loaded in langs.items():
        yield from (("loaded", skill_id, lang, "") for lang in loaded)
    for frame in (record.frame for recorder in watch.recorders for record in recorder.records):
        topic, data = frame.topic, frame.data
        owner, _, name = topic.partition(":")
        if topic in INTENT_TOPICS:
            skill_id, intent = intent_named_in(frame)
            # A legacy keyword registration has no language: it is for all that are loaded.
            for lang in [data["lang"]] if data.get("lang") else langs.get(skill_id, ()):
                yield "registered", skill_id, str(lang), intent
        elif name and owner in langs:
            yield "intent", owner, _lang_of(frame) or langs[owner][0], bare(name)
        elif (
            topic in captured.SPEECH
            and isinstance(meta := data.get("meta"), dict)
            and meta.get("dialog")
        ):
            yield "dialog", str(meta.get("skill")), _lang_of(frame), str(meta["dialog"])


def _lang_of(frame: Frame) -> str:
    session = frame.context.get("session")
    in_session = session.get("lang") if isinstance(session, dict) else None
    return str(frame.data.get("lang") or frame.context.get("lang") or in_session or "")
