"""The fleet comparison, as findings."""

from __future__ import annotations

from thalovant_skillkit._tools.discovery import Checkout, Skill
from thalovant_skillkit._tools.findings import Finding
from thalovant_skillkit.checks._install import packaging_files
from thalovant_skillkit.checks._subject import source_finding
from thalovant_skillkit.fleet import Collision, _Comparison

NOT_A_MEMBER = (
    "this is no Thalovant skill, so it was not compared with them; --fleet-only does that"
)


def is_member(skill: Skill) -> bool:
    """Whether the published model is about this skill's neighbours."""
    names = (skill.skill_id.lower(), skill.package)
    return any(name.startswith("thalovant") or name.endswith(".thalovant") for name in names)


def compare(
    checkout: Checkout, comparison: _Comparison, *, models_required: bool
) -> tuple[list[Finding], list[str]]:
    """Run the comparison; give its findings and notes."""
    comparison.run(checkout.skills)
    findings = [
        source_finding(checkout.root, error, None if error.kind == "size" else "fleet-corpus")
        for error in comparison.errors
    ]
    # With broken packaging the skill's id is a guess, and so is every verdict.
    findings += packaging_files(checkout)
    # One template line can collide in thousands of its sentences, and is mended once.
    by_line: dict[tuple[str, int, str, str, str], list[Collision]] = {}
    for collision in comparison.collisions:
        mine, theirs = collision.mine, collision.theirs
        key = (mine.file, mine.line, collision.kind, theirs.skill, theirs.intent)
        by_line.setdefault(key, []).append(collision)
    for (file, line, kind, _, _), (first, *more) in by_line.items():
        message = first.describe() + (f" (and {len(more)} more of this line)" if more else "")
        findings.append(
            Finding("error" if first.fails else "warning", file, line, f"fleet-{kind}", message)
        )
    if not models_required:
        return findings, comparison.notes + comparison.unavailable
    findings += [Finding("error", ".", 1, "fleet-model", why) for why in comparison.unavailable]
    return findings, comparison.notes
