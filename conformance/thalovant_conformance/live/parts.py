"""The probes of a live run: of the stack by the survey, of the tests' skills by what is here."""

from __future__ import annotations

from .. import probes
from ..drivers.components import engines
from ..drivers.components.scheduler import SERVICE
from ..drivers.dialects.versions import PLUGGABLE_CORE
from . import reach
from .survey import HANDLER_EVENTS, MANIFEST, SCHEDULER, STAGES, Survey

_PARTS = {
    SERVICE: SCHEDULER,
    "module:ovos_core.intent_services.manifest": MANIFEST,
    "module:ovos_core.intent_services.dispatcher": HANDLER_EVENTS,
}
#: What the tests' own skills and sessions are made of.
_LOCAL = ("ovos-bus-client", "ovos-workshop", "module:ovos_workshop.", "session:")


def may_have_engine(survey: Survey, row: engines.Row) -> bool:
    """Otherwise it counts as not installed, and the other engines decide its clauses."""
    is_listed = not set(engines.stages(row.plugin_id)).isdisjoint(survey.pipeline)
    is_untried = row.is_classifier and survey.has_classifier
    return is_listed or is_untried or row.plugin_id in survey.dialects


def require_plugin(survey: Survey, plugin_id: str) -> None:
    row = next((row for row in engines.TABLE if row.plugin_id == plugin_id), None)
    if row and row.is_classifier and survey.has_classifier:
        reach.beyond("a classifier must be alone with the test's intents, and trained")
    if row is None and plugin_id not in STAGES:
        reach.beyond(f"a bus does not show whether the stack has {plugin_id}")
    if plugin_id not in (*survey.parts, *survey.dialects):
        reach.lacks(f"no stage {plugin_id} answered on this bus")


def missing(survey: Survey, probe: str) -> str | None:
    """The stack may have what does not show, so a test that lacks it leaves its clause open."""
    engine = next((row for row in engines.TABLE if probe in row.needs), None)
    if probe in ("ovos-core", PLUGGABLE_CORE):
        return None
    if probe in _PARTS:
        if _PARTS[probe] not in survey.parts:
            reach.lacks(f"no {_PARTS[probe]} showed on this bus")
    elif engine:
        require_plugin(survey, engine.plugin_id)
    elif not (probe.startswith(_LOCAL) and probes.missing_here(probe) is None):
        reach.beyond(f"a bus does not show whether the stack has {probe}")
    return None
