"""The locale contract: every file readable, and every translation as complete as en-US."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from thalovant_skillkit import regions
from thalovant_skillkit._tools import locale_tree, sources
from thalovant_skillkit._tools.findings import Finding, Severity
from thalovant_skillkit._tools.locale_tree import SOURCE_LOCALE, TEMPLATE_SUFFIXES
from thalovant_skillkit._tools.sources import SourceError
from thalovant_skillkit.checks._subject import Language, Resource, Subject, relative, source_finding

PLACEHOLDER_EXEMPT = frozenset({"fr-FR"})
TECHNICAL_SKILL_KEYS = frozenset(
    {"author", "icon", "images", "license", "package_name", "pip_spec", "skill_id", "source"}
    | {"tags", "version"}
)

_WHEN_EMPTY = {
    ".dialog": "OVOS would say the file's name",
    ".intent": "the intent can never match",
    ".voc": "the keyword can never match",
}


def regional(subject: Subject) -> Iterator[Finding]:
    if subject.skill.locale_dir:
        for problem in regions._sync(subject.skill.locale_dir, write=False):
            own = problem.kind == "stale" or problem.path.name == "regional.json"
            # A base file or supported.json that cannot be read has its own rule.
            if own or problem.kind == "unreadable":
                yield source_finding(subject.root, problem, "regional")


def locale_contract(subject: Subject) -> Iterator[Finding]:
    return _Contract(subject).findings()


class _Contract:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.finding = subject.finding
        #: The folders that `supported.json` promises; None if there is no usable list.
        self.promised: set[str] | None = None

    def findings(self) -> Iterator[Finding]:
        yield from self._read_promise()
        baseline = self.subject.baseline
        if baseline is None and self.subject.languages:
            message = f"no {SOURCE_LOCALE} folder to compare the translations with: add one"
            where = next(iter(self.subject.languages.values())).folder.parent
            yield self.finding("supported", where, 1, message, self._contract_severity)
        for language in self.subject.languages.values():
            yield from self._files(language)
            if not locale_tree.is_tag(language.name):
                if language.resources:
                    message = "OVOS finds no language in this name: use a tag such as de-DE"
                    yield self.finding("locale-name", language.folder, 1, message, "warning")
            elif baseline and language is not baseline and self._is_compared(language):
                yield from self._translation(language, baseline)

    def _is_compared(self, language: Language) -> bool:
        return self.promised is None or language.name in self.promised

    @property
    def _contract_severity(self) -> Severity:
        return "warning" if self.promised is None else "error"

    def _read_promise(self) -> Iterator[Finding]:
        locale_dir = self.subject.skill.locale_dir
        try:
            supported = locale_tree.read_supported(locale_dir) if locale_dir else None
        except SourceError as error:
            rule = "supported" if error.kind == "syntax" else None
            yield source_finding(self.subject.root, error, rule)
            return
        if supported is None or locale_dir is None:
            return
        self.promised = set()
        path = locale_dir / "supported.json"
        text = sources.read_text(path)
        for tag in supported["locales"]:
            if name := locale_tree.name_for(tag, self.subject.languages):
                self.promised.add(name)
            else:
                message = f"{tag} is listed but has no folder: add locale/{tag}, or remove the tag"
                yield self.finding("supported", path, sources.line_of(text, f'"{tag}"'), message)

    def _files(self, language: Language) -> Iterator[Finding]:
        yield from self.subject.unreadable(language.resources)
        for resource in language.resources:
            if resource.text is None:
                continue
            if resource.has_bom:
                message = "starts with a BOM, which OVOS reads as text: save as UTF-8 without BOM"
                yield self.finding("bom", resource.path, 1, message, "warning")
            if resource.suffix == ".json":
                yield from self._json(resource)
            elif resource.suffix == ".rx":
                yield from self._regexes(resource)
            elif resource.suffix in _WHEN_EMPTY and not resource.lines:
                message = f"has no lines, so {_WHEN_EMPTY[resource.suffix]}: write at least one"
                severity = self._empty_severity(language, resource)
                yield self.finding("empty-resource", resource.path, 1, message, severity)
        for first, *others in language.by_name.values():
            if others and first.suffix in TEMPLATE_SUFFIXES - {".dialog"}:
                other = relative(self.subject.root, first.path)
                message = f"has the name of {other}, and OVOS reads either one: merge them"
                yield self.finding("duplicate-resource", others[0].path, 1, message, "warning")

    def _empty_severity(self, language: Language, resource: Resource) -> Severity:
        if resource.suffix == ".voc":
            return "warning"  # An optional keyword may have no words in some language.
        is_source = self.subject.baseline in (None, language)
        return "error" if is_source or language.name in (self.promised or ()) else "warning"

    def _json(self, resource: Resource) -> Iterator[Finding]:
        try:
            data = sources.parse_json(Path(resource.path), resource.text or "")
        except SourceError as error:
            yield source_finding(self.subject.root, error)
            return
        if resource.name == "skill.json" and not isinstance(data, dict):
            message = 'must hold an object, such as {"name": "My skill"}'
            yield self.finding("skill-json", resource.path, 1, message)

    def _regexes(self, resource: Resource) -> Iterator[Finding]:
        for number, line in resource.lines:
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    re.compile(line)
            except (re.error, RecursionError, OverflowError) as error:
                message = f"this stops the skill loading; correct the regular expression: {error}"
                yield self.finding("regex", resource.path, number, message)

    def _translation(self, language: Language, baseline: Language) -> Iterator[Finding]:
        for name, originals in baseline.by_name.items():
            original = originals[0]
            if original.suffix == ".ssml":
                continue
            translations = language.by_name.get(name)
            if not translations:
                inside = relative(baseline.folder, original.path)
                path = language.folder / (name if Path(inside).is_absolute() else inside)
                message = f"is missing: translate {relative(self.subject.root, original.path)}"
                yield self.finding("missing-translation", path, 1, message, self._contract_severity)
            elif name == "skill.json":
                yield from self._metadata(translations[0], original)
            elif all(resource.lines for resource in translations + originals):
                yield from self._placeholders(language, translations, originals)

    def _metadata(self, translation: Resource, original: Resource) -> Iterator[Finding]:
        theirs, ours = _json_object(original), _json_object(translation)
        for key in sorted(TECHNICAL_SKILL_KEYS & theirs.keys() & ours.keys()):
            # Outside the contract, it is the custom of OVOS skills to translate their tags.
            if ours[key] != theirs[key] and (key != "tags" or self.promised is not None):
                line = sources.line_of(translation.text or "", f'"{key}"')
                message = f"{key} differs from {SOURCE_LOCALE}: write {theirs[key]!r}"
                severity = self._contract_severity
                yield self.finding("skill-json", translation.path, line, message, severity)

    def _placeholders(
        self, language: Language, translations: list[Resource], originals: list[Resource]
    ) -> Iterator[Finding]:
        wanted = {mark for file in originals for mark in file.placeholders}
        found: dict[str, tuple[str, int]] = {}
        for file in translations:
            for mark, number in file.placeholders.items():
                found.setdefault(mark, (file.path, number))
        if found.keys() == wanted:
            return
        first = translations[0]
        source = self._regional_sources.get(locale_tree.tag_key(language.name), language.name)
        exempt = locale_tree.same_tag(source, PLACEHOLDER_EXEMPT) is not None
        extra = [mark for mark in found if mark not in wanted]
        marks = ", ".join(sorted(wanted)) or "none"
        unknown = [
            mark
            for mark in extra
            if first.suffix == ".dialog" and mark[0] == "{" and mark[1:-1] not in self._code_words
        ]
        for mark in unknown:
            message = (
                f"{mark} is in neither {SOURCE_LOCALE} nor the code, so OVOS raises when it "
                f"picks this line: use the placeholders of {SOURCE_LOCALE} ({marks})"
            )
            severity: Severity = "warning" if exempt else "error"
            yield self.finding("unknown-placeholder", *found[mark], message, severity)
        # Outside the contract, each language may build its intents from its own vocabularies.
        differing = found.keys() ^ wanted
        if self.promised is None and first.suffix in TEMPLATE_SUFFIXES:
            differing = {mark for mark in differing if mark[0] == "{"}
        if differing and not exempt and not unknown:
            message = (
                f"its placeholders differ from {SOURCE_LOCALE} in {', '.join(sorted(differing))}: "
                f"use the same ({marks})"
            )
            where = found[extra[0]] if extra else (first.path, first.lines[0][0])
            yield self.finding("placeholders", *where, message, self._contract_severity)

    @cached_property
    def _regional_sources(self) -> dict[str, str]:
        with suppress(SourceError):
            if locale_dir := self.subject.skill.locale_dir:
                origins = regions.regional_sources(locale_dir)
                return {locale_tree.tag_key(tag): source for tag, source in origins.items()}
        return {}

    @cached_property
    def _code_words(self) -> set[str]:
        """Every word of the skill's Python: a dialog's value must get its name from one."""
        texts = map(sources.text_or_empty, self.subject.code)
        return {word for text in texts for word in re.findall(r"\w+", text)}


def _json_object(resource: Resource) -> dict[str, Any]:
    try:
        return sources.table(sources.parse_json(Path(resource.path), resource.text or ""))
    except SourceError:
        return {}
