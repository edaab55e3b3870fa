"""How a turn ended, in any stack's dialect, for clauses that are not about the dialect."""

from __future__ import annotations

from typing import Any

from ..base.trace import Seen, Trace

_DIAGNOSTICS = ("@", "ovos.policy.denied")


def unmatched(trace: Trace) -> Seen:
    """The one report that nothing matched."""
    __tracebackhide__ = True
    old = not trace.all("ovos.intent.unmatched") and trace.all("complete_intent_failure")
    return trace.one("complete_intent_failure" if old else "ovos.intent.unmatched")


def speeches(trace: Trace) -> list[Seen]:
    return trace.all("ovos.utterance.speak") or trace.all("speak")


def slots(dispatch: Seen) -> Any:
    """Upstream spreads the slots over the dispatch's data."""
    return dispatch.data.get("slots", dispatch.data)


def traffic(trace: Trace) -> list[str]:
    """The topics on the bus, in order, without optional diagnostics."""
    return [m.topic for m in trace.all("*") if not m.topic.startswith(_DIAGNOSTICS)]


def asked(trace: Trace) -> list[str]:
    """The ids of the scripted stages, in the order of the calls to them."""
    return [note.topic[1 : -len(".asked")] for note in trace.all("@*.asked")]
