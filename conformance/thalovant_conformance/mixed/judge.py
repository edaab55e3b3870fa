"""From what a cell showed to its verdicts. Pure functions, with no OVOS in them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .ledger import CHECKS, Cell, MixedLedger, Vintage

#: What the skill announces when the handler of each turn runs as it should.
HANDLERS = {
    "template": "template(mint)",
    "keyword": "keyword",
    "converse": "converse",
    "stop": "stop",
    "fallback": "fallback",
}
_END_MARKER = "ovos.utterance.handled"
_ENDED_TURNS = {
    "end-marker": ("template", "keyword", "converse", "fallback"),
    "stop-end-marker": ("stop",),
}
_GLOBAL_STOPS = {"mycroft.stop", "ovos.stop"}
# The packages that act on each side.
_PINNED = {
    "skill": ("ovos-workshop", "ovos-bus-client", "ovos-spec-tools", "ovos-core"),
    "core": (
        *("ovos-core", "ovos-bus-client", "ovos-spec-tools"),
        *("ovos-padatious", "ovos-adapt-parser", "ovos-messagebus"),
    ),
}


@dataclass(frozen=True)
class Turn:
    """One utterance: the handlers that ran, the topics on the wire and the session it left."""

    ran: Sequence[str]
    topics: Sequence[str]
    session: Mapping[str, Any] = field(default_factory=dict)
    #: Of the intent's several names, the one that was made to win.
    tie_winner: str = ""


@dataclass(frozen=True)
class Observation:
    #: By side: each installed distribution's version.
    packages: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    #: The names under which the skill listens for `brew.intent`.
    binds: Sequence[str] = ()
    strips_suffix: bool = False
    turns: Mapping[str, Turn] = field(default_factory=dict)
    logs: Mapping[str, str] = field(default_factory=dict)
    error: str = ""


@dataclass(frozen=True)
class Verdict:
    status: str
    reason: str = ""


def judge(cell: Cell, seen: Observation, ledger: MixedLedger) -> dict[str, Verdict]:
    """`vintage`, then each of `CHECKS`."""
    vintage = Verdict("error", seen.error) if seen.error else _vintage(cell, seen, ledger)
    if vintage.status == "error":
        void = Verdict("error", "not judged: see the error under `vintage`")
        return {"vintage": vintage} | dict.fromkeys(CHECKS, void)
    return {"vintage": vintage} | {check: _verdict(cell, check, seen, ledger) for check in CHECKS}


def versions(seen: Observation) -> dict[str, dict[str, str]]:
    """By side, the versions of the packages that act there."""
    return {
        side: {name: installed[name] for name in _PINNED[side] if name in installed}
        for side, installed in seen.packages.items()
    }


def _vintage(cell: Cell, seen: Observation, ledger: MixedLedger) -> Verdict:
    stacks = {"skill": cell.skill, "core": cell.core}
    wrong = [
        f"the {side} side is not {name}: {difference}"
        for side, name in stacks.items()
        if name in ledger.stacks
        for difference in _differences(side, ledger.stacks[name], seen)
    ]
    if wrong:
        return Verdict("error", "; ".join(wrong))
    if unknown := sorted(set(stacks.values()) - ledger.stacks.keys()):
        return Verdict("untested", f"the ledger pins nothing for {' or '.join(unknown)}")
    return Verdict("green")


def _differences(side: str, vintage: Vintage, seen: Observation) -> Iterator[str]:
    for name, pin in vintage.pins.items():
        if (installed := seen.packages[side].get(name, "absent")) != pin:
            yield f"{name} is {installed}, not {pin}"
    if side == "skill" and sorted(seen.binds) != sorted(vintage.binds):
        yield f"the skill binds {list(seen.binds)}, not {list(vintage.binds)}"
    if side == "core" and seen.strips_suffix != vintage.strips_suffix:
        yield f"ovos-padatious {'strips' if seen.strips_suffix else 'keeps'} the .intent suffix"


def _verdict(cell: Cell, check: str, seen: Observation, ledger: MixedLedger) -> Verdict:
    if check in _ENDED_TURNS:
        # A turn that missed its handler has a check of its own to fail.
        turns = {
            name: turn
            for name, turn in seen.turns.items()
            if name in _ENDED_TURNS[check] and HANDLERS[name] in turn.ran
        }
        if not turns:
            return Verdict("not-run", "no handler ran")
        fault = _end_marker_fault(turns)
    elif check in seen.turns:
        fault = _handler_fault(check, seen.turns[check])
    else:
        return Verdict("not-run", "no intent reached the skill, so it was never active")
    gap = ledger.gaps.get((cell, check))
    if gap is None:
        return Verdict("fail", fault) if fault else Verdict("green")
    if not fault:
        return Verdict("gap-closed", f"it passes, yet the ledger expects: {gap.seen}")
    if fault != gap.seen:
        return Verdict("fail", f"{fault}, where the ledger expects: {gap.seen}")
    return Verdict("xfail", f"{gap.component}: {gap.reason}")


def _handler_fault(name: str, turn: Turn) -> str:
    if list(turn.ran) != [HANDLERS[name]]:
        when = f" when {turn.tie_winner} won the tie" if turn.tie_winner else ""
        return f"ran {', '.join(turn.ran) or 'no handler'}{when}"
    if _GLOBAL_STOPS.intersection(turn.topics):
        return "stopped every skill"
    return ""


def _end_marker_fault(turns: Mapping[str, Turn]) -> str:
    counts = {name: turn.topics.count(_END_MARKER) for name, turn in turns.items()}
    return ", ".join(f"{count} after {name}" for name, count in counts.items() if count != 1)
