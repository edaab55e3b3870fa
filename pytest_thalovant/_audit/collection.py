"""The audit's plugin: finds its files, makes their items, and runs them language by language."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pytest_thalovant._audit import KNOWN_MISSES, intents, is_audited
from pytest_thalovant._audit import items as _items
from pytest_thalovant._audit.datafiles import read_rows, why_unread
from pytest_thalovant._audit.summary import Summary
from pytest_thalovant._options import options_from
from pytest_thalovant._project import subjects
from pytest_thalovant._project.installed import in_checkout
from pytest_thalovant._project.known import Key, KnownMisses
from pytest_thalovant._project.locale import Locale
from pytest_thalovant._project.rows import Row, language

if TYPE_CHECKING:
    from pytest_thalovant._audit.stage import Stage

_MAX_NAME = 60
_NO_INTENT = "no_match"

#: An item's class, its row, the words of its name, and what else its class takes.
_Plan = tuple[type[_items.Check], Row, tuple[str, ...], dict[str, Any]]


class AuditFile(pytest.File):
    audit: Audit

    def collect(self) -> Iterator[pytest.Item]:
        seen: Counter[str] = Counter()
        for kind, row, words, more in self.audit.plans(self.path):
            name = "-".join(map(_selectable, filter(None, words)))
            seen[name] += 1
            name += f"-{seen[name]}" if seen[name] > 1 else ""
            yield kind.from_parent(
                self, name=name, audit=self.audit, row=row, file=self.nodeid, **more
            )


def _selectable(text: str) -> str:
    """As one word of a `-k` expression."""
    return re.sub(r"[^\w.-]+", "_", text).strip("_")[:_MAX_NAME]


class Audit:
    def __init__(self, config: pytest.Config) -> None:
        if config.option.ovos_samples < 1:
            raise pytest.UsageError("--ovos-samples must be at least 1")
        self._config = config
        self._own = subjects.own_skills(config)
        self.own_ids = [subject.skill_id for subject in self._own]
        self._others = subjects.neighbours(config, self.own_ids)
        self.skill_ids = {*self.own_ids, *(subject.skill_id for subject in self._others)}
        self._default_lang = language(next(iter(options_from(config).langs), None)) or "en-US"
        own_langs = {lang for subject in self._own for lang in subject.locales}
        self._langs = own_langs or {self._default_lang}
        self._chosen = subjects.chosen_languages(config, self._langs)
        self._boot_langs: dict[str, str] = {}
        self._plans: dict[Path, list[_Plan]] = {}
        self._stage: Stage | None = None
        self.known = KnownMisses(config.rootpath / KNOWN_MISSES)
        #: The languages whose failure to load has an item of its own in this run.
        self.load_checked: set[str] = set()
        config.pluginmanager.register(Summary(config, self.known), "ovos-audit-summary")

    def stage(self, lang: str) -> Stage:
        from pytest_thalovant._audit.stage import Stage

        if self._stage is None or self._stage.lang != lang:
            self.close()
            self._stage = Stage(self._config, self._own, self._others, lang)
        return self._stage

    def close(self) -> None:
        stage, self._stage = self._stage, None
        if stage:
            stage.abandon()

    def plans(self, path: Path) -> list[_Plan]:
        if path not in self._plans:
            self._plans[path] = [plan for plan in self._plan(path) if self._is_chosen(plan[1].lang)]
        return self._plans[path]

    def _is_chosen(self, lang: str | None) -> bool:
        return not lang or self._chosen is None or lang in self._chosen

    def _plan(self, path: Path) -> Iterable[_Plan]:
        if path == self.known.path:
            return self._plan_stale()
        if path in self._templates:
            return self._plan_templates(path, *self._templates[path])
        if path == self._own[0].module_file:
            checks = ((_items.Loads, "loads"), (_items.ShutsDown, "shuts_down"))
            plans: list[_Plan] = [
                (kind, Row(1, name, lang), (lang, name), {})
                for lang in sorted(self._langs)
                for kind, name in checks
            ]
            return plans + [plan for subject in self._own for plan in self._plan_intents(subject)]
        if why := self._why_unread(path):
            return [(_items.Unread, Row(1, "", unread=why), ("not_read",), {})]
        return self._plan_rows(path) if path.suffix != ".intent" and is_audited(path) else ()

    def _plan_intents(self, subject: subjects.Subject) -> Iterator[_Plan]:
        about = intents.Inventory(subject)
        for lang in sorted(subject.locales or self._langs):
            for name in about.templates_lacking_in(lang):
                row = Row(1, intents.TRANSLATED, lang, name, subject.skill_id)
                yield intents.Untranslated, row, (lang, name, row.text), {"about": about}
            if about.may_have_keywords:
                row = Row(1, intents.KEYWORDS, lang, None, subject.skill_id)
                yield intents.Keywords, row, (lang, "keyword_intents"), {"about": about}

    def _why_unread(self, path: Path) -> str | None:
        return None if is_audited(path) else why_unread(self._name_of(path))

    def _plan_rows(self, path: Path) -> Iterator[_Plan]:
        for row in read_rows(path):
            if row.fault:
                row = replace(row, lang=row.lang and self._boot_lang(row.lang))
                yield _items.Malformed, row, (f"line{row.line}", "malformed"), {}
            elif row.unread:
                yield _items.Unread, row, ("not_read",), {}
            else:
                lang = self._boot_lang(row.lang or self._default_lang)
                words = (lang, row.intent or _NO_INTENT, row.text)
                yield _items.Sentence, replace(row, lang=lang), words, {}

    def _boot_lang(self, lang: str) -> str:
        if lang not in self._boot_langs:
            self._boot_langs[lang] = subjects.nearest(lang, self._langs) or lang
        return self._boot_langs[lang]

    def _plan_templates(
        self, path: Path, subject: subjects.Subject, locale: Locale
    ) -> Iterator[_Plan]:
        own, lang = subject.skill_id in self.own_ids, self._boot_lang(locale.lang)
        if own:
            row = Row(1, "registered", lang, path.stem)
            yield _items.Registered, row, (lang, path.stem, row.text), {"subject": subject}
        for row in locale.rows(path, subject.skill_id):
            if own or not row.fault:
                words = (lang, path.stem, row.text or "unreadable")
                yield _items.Template, replace(row, lang=lang), words, {"locale": locale}

    def _plan_stale(self) -> Iterator[_Plan]:
        live = {
            Key(self._name_of(path), row.lang or "", row.intent or "", row.text)
            for path in self._files
            for _, row, _, _ in self.plans(path)
        }
        for key in sorted(self.known.entries.keys() - live):
            if key.text == intents.KEYWORDS and key._replace(intent="") in live:
                continue  # Only a boot tells which keyword intents there are.
            # A neighbour's rows can be judged only when it is there.
            owner = key.file.partition("/")[0].removeprefix("@")
            if not key.file.startswith("@") or owner in self.skill_ids:
                words = ("stale", key.lang, key.text)
                yield _items.Stale, Row(1, "", key.lang), words, {"key": key}

    @cached_property
    def _templates(self) -> dict[Path, tuple[subjects.Subject, Locale]]:
        found: dict[Path, tuple[subjects.Subject, Locale]] = {}
        for subject in (*self._own, *self._others):
            for lang in filter(self._is_chosen, sorted(self._langs)):
                exact = subject.skill_id in self.own_ids
                served = lang if exact else subjects.nearest(lang, subject.locales)
                if locale := subject.locales.get(served or ""):
                    found |= dict.fromkeys(locale.files(".intent"), (subject, locale))
        return found

    @cached_property
    def _files(self) -> list[Path]:
        everything = subjects.files_under(self._config.rootpath)
        data = [
            path
            for path in everything
            if (is_audited(path) and path.suffix != ".intent" and path.name != KNOWN_MISSES)
            or self._why_unread(path)
        ]
        return [self._own[0].module_file, *self._templates, *data]

    def _name_of(self, path: Path) -> str:
        """The same on every machine: a file that is not the project's goes by its skill."""
        subject, locale = self._templates.get(path, (self._own[0], None))
        source = in_checkout(path)
        if subject.skill_id in self.own_ids and source.is_relative_to(self._config.rootpath):
            return source.relative_to(self._config.rootpath).as_posix()
        inner = path.relative_to(locale.folder.parent).as_posix() if locale else path.name
        return f"@{subject.skill_id}/{inner}"

    def _collector(self, session: pytest.Session, path: Path) -> AuditFile:
        # Under the session: a package above it would have pytest import the skill.
        collector = AuditFile.from_parent(session, path=path, nodeid=self._name_of(path))
        collector.audit = self
        return collector

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        only = self._config.option.ovos_audit_only
        return True if only and not self._is_above_named_file(collection_path) else None

    def _is_above_named_file(self, folder: Path) -> bool:
        return any(path.is_relative_to(folder) for path in self._named)

    @cached_property
    def _named(self) -> list[Path]:
        if self._config.args_source is not pytest.Config.ArgsSource.ARGS:
            return []
        base = self._config.invocation_params.dir
        return [(base / arg.partition("::")[0]).resolve() for arg in self._config.args]

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> AuditFile | None:
        if is_audited(file_path) and parent.session.isinitpath(file_path):
            return self._collector(parent.session, file_path)
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        report = yield
        if isinstance(collector, pytest.Session) and self._config.option.ovos_audit:
            # Added here, since `testpaths` seldom leads to the locale folder.
            whole = not self._named or any(map(self._config.rootpath.is_relative_to, self._named))
            report.result += [
                self._collector(collector, path)
                for path in (*self._files, self.known.path)
                if not (is_audited(path) and path in self._named)
                and (whole or any(map(path.is_relative_to, self._named)))
                and self.plans(path)
            ]
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        yield
        # After any shuffling: each change of language costs a boot.
        items.sort(key=lambda i: (1, i.lang, i.order) if isinstance(i, _items.Check) else (0,))
        self.load_checked = {item.lang for item in items if isinstance(item, _items.Loads)}

    def pytest_runtest_teardown(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        if not isinstance(nextitem, _items.Check):
            self.close()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if report.when == "call" and isinstance(item, _items.Check):
            report.ovos_audit = [{**vars(one), "key": tuple(one.key)} for one in item.outcomes]
            report.ovos_untried = item.untried
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self.close()
