"""Check a skill's checkout without importing it.

Each `check_*` function returns its errors as `file:line: message [rule]`, and an empty list
when there are none. `findings` also gives the warnings.
"""

from __future__ import annotations

from pathlib import Path

from thalovant_skillkit._tools.discovery import Checkout
from thalovant_skillkit._tools.entry_points import SKILL_ENTRY_GROUPS
from thalovant_skillkit._tools.findings import Finding
from thalovant_skillkit._tools.locale_tree import SOURCE_LOCALE
from thalovant_skillkit.checks import _code, _grammar, _install, _markup, _run
from thalovant_skillkit.checks._code import LOW_BAND
from thalovant_skillkit.checks._grammar import pipe_outside_group
from thalovant_skillkit.checks._locales import PLACEHOLDER_EXEMPT, TECHNICAL_SKILL_KEYS
from thalovant_skillkit.checks._markup import SSML_SUFFIX
from thalovant_skillkit.checks._tables import LIST_PUNCTUATION, collapsed_alias, vocab_problems

__all__ = [
    "LIST_PUNCTUATION",
    "LOW_BAND",
    "PLACEHOLDER_EXEMPT",
    "SKILL_ENTRY_GROUPS",
    "SOURCE_LOCALE",
    "SSML_SUFFIX",
    "TECHNICAL_SKILL_KEYS",
    "Finding",
    "check_all",
    "check_entry_point",
    "check_fallback_priority",
    "check_intent_templates",
    "check_locale_contract",
    "check_package_data",
    "check_ssml",
    "collapsed_alias",
    "find_package",
    "findings",
    "pipe_outside_group",
    "vocab_problems",
]


def find_package(skill_root: Path) -> Path | None:
    """The folder of the checkout's first skill package, or None."""
    return next((skill.package_dir for skill in Checkout(skill_root).skills), None)


def findings(skill_root: Path) -> list[Finding]:
    """Every error and warning of the local checks, errors first."""
    return _run.run(Checkout(skill_root), _run.EVERYTHING)


def _errors(skill_root: Path, *rules: _run.Rule) -> list[str]:
    found = _run.run(Checkout(skill_root), rules)
    return [str(finding) for finding in found if finding.severity == "error"]


def check_all(skill_root: Path) -> list[str]:
    """The errors of every local check."""
    return _errors(skill_root, *_run.EVERYTHING)


def check_entry_point(skill_root: Path) -> list[str]:
    """Whether an entry point is declared, and names a class that exists."""
    return _errors(skill_root, _install.entry_point)


def check_package_data(skill_root: Path) -> list[str]:
    """Whether a wheel would hold the locale files, where OVOS looks for them."""
    return _errors(skill_root, _install.package_data)


def check_fallback_priority(skill_root: Path) -> list[str]:
    """Whether each declared fallback priority lies in its band."""
    return _errors(skill_root, _code.fallback_priority)


def check_locale_contract(skill_root: Path) -> list[str]:
    """Whether resources are well formed, translations complete and regions current."""
    return _errors(skill_root, *_run.LOCALE_CONTRACT)


def check_intent_templates(skill_root: Path) -> list[str]:
    """Whether OVOS can expand every `.intent` line, in listed and unlisted languages."""
    return _errors(skill_root, _grammar.intent_templates)


def check_ssml(skill_root: Path) -> list[str]:
    """Whether dialogs are free of markup, and agree with their `.ssml` twins."""
    return _errors(skill_root, _markup.speech_markup)
