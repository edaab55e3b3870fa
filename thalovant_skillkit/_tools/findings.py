"""Findings, the rules that give them, and the author's choice of rules to ignore."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any, Literal

from thalovant_skillkit._tools.sources import table

Severity = Literal["error", "warning"]

RULES = (
    "no-skill",
    "config",
    "unreadable",
    "encoding",
    "bom",
    "syntax",
    "limit",
    "entry-point",
    "package-data",
    "locale-location",
    "fallback-priority",
    "runtime-requirements",
    "missing-resource",
    "supported",
    "locale-name",
    "duplicate-resource",
    "empty-resource",
    "missing-translation",
    "placeholders",
    "unknown-placeholder",
    "skill-json",
    "regex",
    "table-alias",
    "intent-template",
    "vocab-template",
    "dialog-template",
    "ssml",
    "regional",
    "fleet-duplicate",
    "fleet-known",
    "fleet-self",
    "fleet-near",
    "fleet-predicted",
    "fleet-corpus",
    "fleet-model",
)
# Ignoring these would turn "nothing was checked" into a pass.
_ALWAYS = frozenset({"no-skill", "config"})


@dataclass(frozen=True, order=True)
class Finding:
    """One problem. `file` is relative to the checkout; `message` says what to write instead."""

    severity: Severity
    file: str
    line: int
    rule: str
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message} [{self.rule}]"


def without_ignored(findings: Iterable[Finding], pyproject: dict[str, Any]) -> list[Finding]:
    """Apply `[tool.thalovant-skillkit]`; sorted, errors first, with the table's own faults."""
    config = table(pyproject, "tool", "thalovant-skillkit")
    per_file = config.get("per-file-ignores", {})
    faults = [
        f"has no option {key!r}: use ignore or per-file-ignores"
        for key in config
        if key not in ("ignore", "per-file-ignores")
    ]
    if not isinstance(per_file, dict):
        faults.append('needs per-file-ignores to be a table, such as {"locale/kab/*" = ["bom"]}')
        per_file = {}
    patterns: dict[str, list[str]] = {}
    for pattern, rules in [("*", config.get("ignore", [])), *per_file.items()]:
        if not isinstance(rules, list):
            faults.append(f'needs a list of rule ids, such as ["bom"], not {rules!r}')
            continue
        for rule in map(str, rules):
            if rule in _ALWAYS:
                faults.append(f"cannot ignore {rule!r}: remove it")
            elif rule in RULES:
                patterns.setdefault(rule, []).append(pattern)
            else:
                closest = get_close_matches(rule, RULES, n=1, cutoff=0)[0]
                faults.append(f"names the unknown rule {rule!r}: the closest is {closest!r}")
    kept = {
        finding
        for finding in findings
        if not any(fnmatchcase(finding.file, glob) for glob in patterns.get(finding.rule, ()))
    }
    kept.update(
        Finding("error", "pyproject.toml", 1, "config", f"[tool.thalovant-skillkit] {fault}")
        for fault in faults
    )
    return sorted(kept)
