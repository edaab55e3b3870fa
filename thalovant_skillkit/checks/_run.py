"""Run a set of rules on every skill of a checkout."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from thalovant_skillkit._tools.discovery import NO_SKILL, Checkout
from thalovant_skillkit._tools.findings import Finding, without_ignored
from thalovant_skillkit._tools.sources import SourceError
from thalovant_skillkit.checks import (
    _code,
    _grammar,
    _install,
    _locales,
    _markup,
    _requirements,
    _tables,
)
from thalovant_skillkit.checks._subject import Subject, source_finding

Rule = Callable[[Subject], Iterable[Finding]]

LOCALE_CONTRACT: tuple[Rule, ...] = (
    _locales.locale_contract,
    _grammar.vocab_templates,
    _grammar.dialog_templates,
    _tables.table_aliases,
    _locales.regional,
)
#: What `--fleet-only` keeps.
TEMPLATES_AND_MARKUP: tuple[Rule, ...] = (_grammar.intent_templates, _markup.speech_markup)
EVERYTHING: tuple[Rule, ...] = (
    _install.entry_point,
    _install.package_data,
    _code.fallback_priority,
    _requirements.runtime_requirements,
    _code.named_resources,
    *LOCALE_CONTRACT,
    *TEMPLATES_AND_MARKUP,
)


def run(checkout: Checkout, rules: tuple[Rule, ...], more: Iterable[Finding] = ()) -> list[Finding]:
    """The findings of `rules` and `more` that the author has not ignored, errors first."""
    findings = list(more)
    if _install.entry_point in rules or not checkout.skills:
        findings += _install.packaging_files(checkout)
    if not checkout.skills:
        explained = checkout.packaging.errors or checkout.dangling
        reason = "no skill was checked: correct the packaging first" if explained else NO_SKILL
        findings.append(Finding("error", ".", 1, "no-skill", reason))
    for skill in checkout.skills:
        subject = Subject(checkout, skill)
        try:
            for rule in rules:
                findings += rule(subject)
        except SourceError as error:
            findings.append(source_finding(checkout.root, error))
    return without_ignored(findings, checkout.packaging.pyproject)
