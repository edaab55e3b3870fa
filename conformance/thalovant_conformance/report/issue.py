"""`explain --issue`: one clause's failure as a bug report, in Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from packaging.utils import canonicalize_name

from ..judging.catalogue import Catalogue
from ..judging.causes import Cause, by_harm
from ..judging.labels import IMPACTS
from ..judging.verdict import Gap, Result
from ..refusal import Refused
from .markdown import escaped, linked
from .model import CHIEF_PACKAGES, Report
from .places import Place

# With these, a report stays within the 65,536 characters of an issue on GitHub.
_MOST_SHOWN = 3
_LONGEST_BLOCK = 8200


@dataclass
class Bug:
    """The failures of a clause that one component is blamed for, or that none is."""

    clause: str
    component: str
    causes: list[Cause] = field(default_factory=list)
    failures: list[Result] = field(default_factory=list)


def bugs(report: Report, clause: str) -> list[Bug]:
    """The failures that no ledger explains come first, then the most harmful."""
    unexplained, blamed = Bug(clause, ""), dict[str, list[Result]]()
    gaps: list[Gap] = []
    for result in report.results_of(clause):
        if result.outcome != "failed":
            continue
        excusing = [gap for gap in report.gaps if gap.excuses(clause, result)]
        # An entry that names this case is about it; one for every case merely covers it.
        excusing = [gap for gap in excusing if gap.cases] or excusing
        gaps += excusing
        for component in dict.fromkeys(gap.component for gap in excusing):
            blamed.setdefault(component, []).append(result)
        if not excusing:
            unexplained.failures.append(result)
    found = {"": unexplained} if unexplained.failures else {}
    for cause in by_harm(gaps, {name: entry.level for name, entry in report.clauses.items()}):
        bug = Bug(clause, cause.component, failures=blamed[cause.component])
        found.setdefault(cause.component, bug).causes.append(cause)
    if not found:
        entry = report.clauses[clause]
        why = f"nothing to report: no test of {clause} failed on {report.label}"
        raise Refused(f"{why}; it is {entry.status}. {entry.reason}".strip())
    return list(found.values())


def chosen(found: Sequence[Bug], component: str | None) -> Bug:
    for bug in found:
        if component is None or canonicalize_name(bug.component) == canonicalize_name(component):
            return bug
    blamed = ", ".join(bug.component for bug in found if bug.component) or "no component"
    raise Refused(f"{found[0].clause} is blamed on {blamed}, not on {component}")


def render(bug: Bug, report: Report, catalogue: Catalogue) -> str:
    effects = [cause.labels.effect for cause in bug.causes if cause.labels.effect]
    title = f"{effects[0].rstrip('.')} ({bug.clause})" if effects else f"{bug.clause} does not hold"
    # Cases that fail alike add nothing, and neither would running them.
    distinct = {result.way or result.message: result for result in reversed(bug.failures)}
    shown = [r for r in bug.failures if r in distinct.values()][:_MOST_SHOWN]
    command = report.command(*(result.id for result in shown), "--no-ledger")
    if any(result.is_case("m2v") for result in shown):
        # Without its model, that engine's cases skip.
        command = f"thalovant-conformance fetch-model && {command}"
    return "\n\n".join(
        [
            "# " + escaped(f"{bug.component}: {title}" if bug.component else title),
            *_expected(bug, report, catalogue),
            *_observed(bug, shown),
            *_causes(bug, report),
            "## To reproduce",
            "With thalovant-conformance installed beside the versions below, this exits with 1 "
            "until the bug is fixed:",
            _fenced(command, "sh"),
            *_versions(bug, report),
        ]
    )


def _expected(bug: Bug, report: Report, catalogue: Catalogue) -> Iterator[str]:
    entry, head = report.clauses[bug.clause], report.specs[report.clauses[bug.clause].spec]
    spec = catalogue.specs.get(entry.spec)
    source = linked(f"{entry.spec}, {head['title']}", spec.url(head["commit"]) if spec else "")
    if section := re.fullmatch(r"[^/]+/([\dA-Z][\d.]*)/[^/]+", entry.id):
        source += f", section {section[1]}"
    kind = {"proposal": " (a proposal)", "behaviour": " (no spec mandates it)"}
    yield "## Expected"
    yield f"From {source}{kind.get(head['kind'], '')}, in a model-written paraphrase:"
    yield f"> **{escaped(entry.level)}**: {escaped(entry.says)}"
    if spec and spec.later:
        yield f"A revision later than the linked one is followed for {escaped(spec.later)}."
    if (clause := catalogue.clauses.get(entry.id)) and clause.check:
        yield f"Check: {escaped(clause.check)}"


def _observed(bug: Bug, shown: Sequence[Result]) -> Iterator[str]:
    yield "## Observed"
    for result in shown:
        yield f"Test {escaped(result.id)}:"
        # A message that shows the trace would give it twice.
        message = result.message.replace(result.trace, "") if result.trace else result.message
        yield _fenced("\n".join(filter(None, [result.detail, message.strip()])))
        if result.trace.strip():
            yield "On the bus (`>` is what the test sent, `@` its own notes):"
            yield _fenced(result.trace)
    if more := len(bug.failures) - len(shown):
        yield f"Other tests or cases that fail: {more}."


def _causes(bug: Bug, report: Report) -> Iterator[str]:
    if not bug.causes:
        return
    yield "## Likely cause"
    for cause in bug.causes:
        yield f"In {escaped(cause.component)}: {escaped(cause.reason)}"
        facts = [f"- Place: {_place(cause, text, report)}" for text in cause.labels.where]
        if cause.labels.impact:
            impact = f"{IMPACTS[cause.labels.impact]}. {cause.labels.effect}"
            facts.append(f"- Impact: {escaped(impact)}")
        if facts:
            yield "\n".join(facts)
    if any(cause.labels.model_labelled for cause in bug.causes):
        yield "Places and impacts are model-labelled."


def _place(cause: Cause, text: str, report: Report) -> str:
    place = Place.parse(cause.component, text)
    version = report.packages.get(place.component, "")
    line = place.line() if place.is_released(version) else None
    label = f"{place.file}{f':{line}' * bool(line)} {place.name}"
    return linked(label, place.url(version, line))


def _versions(bug: Bug, report: Report) -> Iterator[str]:
    named = dict.fromkeys([canonicalize_name(bug.component), *CHIEF_PACKAGES])
    facts = [f"{name} {report.packages[name]}" for name in named if name in report.packages]
    facts += [f"Python {report.python}"] * bool(report.python)
    facts += [f"thalovant-conformance {report.harness}"] * bool(report.harness)
    yield "## Versions"
    yield escaped(f"Stack {report.label}: {', '.join(facts)}.")
    # The user's other packages are nobody's business.
    blamed = {canonicalize_name(gap.component) for gap in report.gaps}
    pins = [
        f"{name}=={version}"
        for name, version in report.packages.items()
        if name in blamed or name.startswith(("ovos-", "hivemind-"))
    ]
    if pins:
        yield "<details><summary>The stack's packages</summary>"
        yield _fenced("\n".join(pins))
        yield "</details>"


def _fenced(text: str, language: str = "text") -> str:
    """A code block that nothing in `text` can end."""
    if len(text) > _LONGEST_BLOCK:
        text = f"{text[: _LONGEST_BLOCK // 2]}\n[...]\n{text[-_LONGEST_BLOCK // 2 :]}"
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
