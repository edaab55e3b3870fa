"""Write findings for a terminal, for a program, or for GitHub Actions."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from thalovant_skillkit._tools.findings import Finding

# A real skill can lack hundreds of translations, which would bury its errors.
_WARNINGS_SHOWN_PER_RULE = 10
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """One line with no terminal control codes, whatever an author's file held."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def annotation(severity: str, message: str, **properties: object) -> str:
    def escaped(value: object) -> str:
        return str(value).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

    listed = ",".join(
        f"{key}={escaped(value).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
    )
    return f"::{severity} {listed}".rstrip() + f"::{escaped(message)}"


def _summary(findings: Sequence[Finding]) -> str:
    errors = sum(finding.severity == "error" for finding in findings)
    warnings = len(findings) - errors
    counts = f"{errors} error{'s' * (errors != 1)}, {warnings} warning{'s' * (warnings != 1)}"
    if findings:
        return f"{'failed' if errors else 'passed with warnings'}: {counts}"
    return f"ok: the skill keeps its contracts ({counts})"


def as_text(
    findings: Sequence[Finding], notes: Sequence[str], *, everything: bool
) -> Iterator[str]:
    warnings: Counter[str] = Counter()
    for finding in findings:
        if finding.severity == "warning":
            warnings[finding.rule] += 1
            if warnings[finding.rule] > _WARNINGS_SHOWN_PER_RULE and not everything:
                continue
        place = f"{finding.file}:{finding.line}"
        yield printable(f"{place}: {finding.severity}: {finding.message} [{finding.rule}]")
    for rule, count in warnings.items():
        if count > _WARNINGS_SHOWN_PER_RULE and not everything:
            hidden = count - _WARNINGS_SHOWN_PER_RULE
            yield f"note: {hidden} more {rule} warning(s); --all shows them"
    yield from (printable(f"note: {note}") for note in notes)
    yield _summary(findings)


def as_json(findings: Sequence[Finding], notes: Sequence[str]) -> Iterator[str]:
    ok = all(finding.severity != "error" for finding in findings)
    report = {"ok": ok, "findings": [asdict(finding) for finding in findings], "notes": notes}
    yield json.dumps(report, indent=2)


def as_annotations(findings: Sequence[Finding], notes: Sequence[str], root: Path) -> Iterator[str]:
    # GitHub wants paths from the top of the repository, of which the skill may be one folder.
    workspace = Path(os.environ.get("GITHUB_WORKSPACE") or root).resolve()
    prefix = root.relative_to(workspace) if root.is_relative_to(workspace) else Path()
    for finding in findings:
        file = (prefix / finding.file).as_posix()
        yield annotation(
            finding.severity, finding.message, file=file, line=finding.line, title=finding.rule
        )
    yield from (annotation("notice", note) for note in notes)
    yield _summary(findings)
