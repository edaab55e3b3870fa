"""`gaps`: a stack's known gaps by cause, most harmful first."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from packaging.utils import canonicalize_name

from .. import probes
from ..judging import catalogue
from ..judging.catalogue import Catalogue
from ..judging.causes import Cause, by_harm
from ..judging.labels import heading_of
from ..judging.ledger import Choice, Ledgers, Stack, some_of
from ..judging.verdict import Gap
from ..refusal import Refused, unknown
from ..report import terminal
from ..report.explain import wrapped
from ..report.places import Place

_INDENT = "     "


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--component", action="append", default=[], metavar="NAME", help="only this package's")
    add("--limit", type=_count, metavar="N", help="only the N most harmful")
    add("--stack", metavar="NAME", help="this known stack (default: the nearest to the installed)")
    add("--gaps", action="append", default=[], type=Path, metavar="FILE", help="your own ledgers")


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def run(options: argparse.Namespace) -> int:
    known = catalogue.load(options.root / "clauses")
    ledgers = Ledgers(options.root / "gaps", known.clauses)
    choice, note = _choice(ledgers, options)
    causes = by_harm(choice.gaps, {name: clause.level for name, clause in known.clauses.items()})
    if options.component:
        causes = _of_components(causes, options.component, choice.stack)
    terminal.show(f"Stack: {choice.stack.name}. Ledger: {', '.join(choice.sources)}.")
    for line in (*filter(None, [note]), *_listing(causes, choice.stack, known, options.limit)):
        terminal.show(line)
    if causes and not options.gaps and not _has_impacts(choice.gaps):
        labelled = (n for n in sorted(ledgers.paths) if _has_impacts(ledgers.known(n).gaps))
        if other := next(labelled, None):
            terminal.show(f"\nThis ledger has no places or impacts; `--stack {other}` has them.")
    return 0


def _has_impacts(gaps: Sequence[Gap]) -> bool:
    return any(gap.labels.impact for gap in gaps)


def _choice(ledgers: Ledgers, options: argparse.Namespace) -> tuple[Choice, str]:
    packages = probes.installed()
    if options.gaps or options.stack is not None:
        return ledgers.choose(packages, options.gaps, options.stack), ""
    found = ledgers.nearest(packages)
    if found is None:
        raise Refused("there is no known stack: give a ledger with --gaps FILE")
    differences = found[1].differences(packages)
    note = f"It is the nearest known stack: here {some_of(differences)}." if differences else ""
    return ledgers.choose(packages, name=found[0]), wrapped(note)


def _of_components(causes: Sequence[Cause], names: Sequence[str], stack: Stack) -> list[Cause]:
    wanted = set(map(canonicalize_name, names))
    # A real package may have no gap, but a misspelt name must not pass for one.
    known = {*(canonicalize_name(c.component) for c in causes), *stack.versions}
    for name in sorted(wanted - known - set(probes.installed())):
        raise Refused(unknown("component", name, known))
    return [cause for cause in causes if canonicalize_name(cause.component) in wanted]


def _listing(
    causes: Sequence[Cause], stack: Stack, known: Catalogue, limit: int | None
) -> Iterator[str]:
    if not causes:
        yield "No known gap."
        return
    clauses = {clause for cause in causes for clause in cause.clauses}
    yield f"Causes: {len(causes)}. Clauses that they fail: {len(clauses)}."
    if any(cause.labels.model_labelled for cause in causes):
        yield "Places and impacts are model-labelled."
    impacts = Counter(cause.labels.impact for cause in causes)
    impact = None
    for number, cause in enumerate(causes[:limit], 1):
        if cause.labels.impact != impact:
            impact = cause.labels.impact
            yield f"\n{heading_of(impact)} ({impacts[impact]})"
        yield ""
        yield from _lines(number, cause, stack)
        yield from (_clause(name, cases, known) for name, cases in cause.clauses.items())
    if limit and len(causes) > limit:
        yield f"\nand {len(causes) - limit} more."


def _lines(number: int, cause: Cause, stack: Stack) -> Iterator[str]:
    first, *rest = filter(None, [cause.labels.effect, cause.reason])
    yield wrapped(f"{cause.component}: {first}", f"{number:3}. ", _INDENT)
    yield from (wrapped(text, _INDENT, _INDENT) for text in rest)
    for text in cause.labels.where:
        yield from (_INDENT + line for line in _place(Place.parse(cause.component, text), stack))


def _clause(name: str, cases: Sequence[str], known: Catalogue) -> str:
    clause = known.clauses[name]
    notes = [w for w in (clause.level, known.specs[clause.spec].kind) if w not in ("MUST", "spec")]
    limits = f" [{', '.join(cases)}]" * bool(cases)
    return f"{_INDENT}- {name}{limits}" + f" ({', '.join(notes)})" * bool(notes)


def _place(place: Place, stack: Stack) -> Iterator[str]:
    """The line is the installed source's; the link is to the ledger's release."""
    installed, line = probes.installed().get(place.component, ""), place.line()
    pins = [pin.version for pin in stack.versions.get(place.component, ()) if pin.operator == "=="]
    version = pins[0] if pins else installed
    is_released = place.is_released(version)
    note = ""
    if installed and not place.exists():
        note = f"(not in the installed {installed})"
    elif line and not is_released:
        note = "(line of the installed copy)"
    yield " ".join(filter(None, [place.file + f":{line}" * bool(line), place.name, note]))
    if url := place.url(version, line if is_released else None):
        yield f"  {url}"
