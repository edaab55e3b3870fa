"""Differences between OVOS versions, and every use of an upstream private name."""

from __future__ import annotations

import functools
import importlib.util
import logging
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any
from unittest import mock

from thalovant_skillkit._testing.upstream import (  # noqa: F401
    disarm_finalizer,
    shut_down,
    start_scheduler,
    stop_scheduler,
    write_settings,
)

_TIER = re.compile(r"[-_](high|medium|low)$")
# Stage ids from before pipelines were plugins. Newer cores still accept most of them.
_OLD_STAGE_NAMES = {
    "ovos-adapt-pipeline-plugin": "adapt",
    "ovos-common-query-pipeline-plugin": "common_qa",
    "ovos-converse-pipeline-plugin": "converse",
    "ovos-fallback-pipeline-plugin": "fallback",
    "ovos-ocp-pipeline-plugin": "ocp",
    "ovos-padacioso-pipeline-plugin": "padacioso",
    "ovos-padatious-pipeline-plugin": "padatious",
    "ovos-stop-pipeline-plugin": "stop",
}
_COSTLY_BUILT_IN_STAGES = {
    "ovos-common-query-pipeline-plugin": "CommonQAService",
    "ovos-ocp-pipeline-plugin": "OCPPipelineMatcher",
    "ovos-persona-pipeline-plugin": "PersonaService",
}
_PLUGIN_OF_OLD_NAME = {old: plugin for plugin, old in _OLD_STAGE_NAMES.items()}


def intent_service_class() -> Any:
    try:
        from ovos_core.intent_services.service import IntentService
    except ModuleNotFoundError as error:
        if error.name != "ovos_core.intent_services.service":
            raise
        from ovos_core.intent_services import IntentService
    return IntentService


def has_pipeline_plugins() -> bool:
    """False for ovos-core 1, whose stages are built in."""
    return hasattr(intent_service_class(), "handle_reload_pipelines")


def plugin_of_stage(stage: str) -> str:
    """The id of the pipeline plugin behind a stage id of any vintage."""
    name = _TIER.sub("", stage)
    return _PLUGIN_OF_OLD_NAME.get(name, name)


def stage_id(stage: str) -> str:
    """A current stage id, as the installed core spells it."""
    old_name = _OLD_STAGE_NAMES.get(plugin_of_stage(stage))
    if old_name is None or has_pipeline_plugins():
        return stage
    tier = _TIER.search(stage)
    return f"{old_name}_{tier[1]}" if tier else old_name


def start_intent_service(bus: Any, plugins: Collection[str]) -> Any:
    """ovos-core 1 builds every stage, slow and dialling ones too; leave out the unwanted."""
    service_class = intent_service_class()
    with ExitStack() as patches:
        if not has_pipeline_plugins():
            for plugin, name in _COSTLY_BUILT_IN_STAGES.items():
                if plugin not in plugins:
                    patches.enter_context(mock.patch(f"{service_class.__module__}.{name}"))
        return service_class(bus)


def loaded_pipelines(service: Any) -> dict[str, Any]:
    """The live pipeline plugins of an IntentService, by plugin id."""
    if has_pipeline_plugins():
        return dict(service.pipeline_plugins)
    built_in = {
        "ovos-adapt-pipeline-plugin": service._adapt_service,
        "ovos-common-query-pipeline-plugin": service._common_qa,
        "ovos-converse-pipeline-plugin": service._converse,
        "ovos-fallback-pipeline-plugin": service._fallback,
        "ovos-ocp-pipeline-plugin": service._ocp,
        "ovos-padacioso-pipeline-plugin": service._padacioso_service,
        "ovos-padatious-pipeline-plugin": service._padatious_service,
        "ovos-persona-pipeline-plugin": service._persona,
        "ovos-stop-pipeline-plugin": service._stop,
    }
    return {
        name: plugin
        for name, plugin in built_in.items()
        if plugin is not None and not isinstance(plugin, mock.Mock)
    }


def utterance_topic(bus: Any) -> str:
    """The entry topic that the core on `bus` subscribed to."""
    current = "ovos.utterance.handle"
    return current if bus.ee.listeners(current) else "recognizer_loop:utterance"


def session_has_field(name: str) -> bool:
    from ovos_bus_client.session import Session

    return hasattr(Session("probe"), name)


@functools.cache
def _upstream_plugin_scan() -> Callable[[Any], Iterable[Any]]:
    from ovos_plugin_manager import utils

    return utils._iter_entrypoints


@functools.cache
def scan_plugin_group(group: str) -> tuple[Any, ...]:
    """Upstream's entry points for `group`, its older group name included; scanned once."""
    return tuple(_upstream_plugin_scan()(group))


def replacing_plugin_scan(scan: Callable[[str], Iterable[Any]]) -> AbstractContextManager[Any]:
    upstream = _upstream_plugin_scan()

    @functools.wraps(upstream)  # upstream keeps state in its function's attributes
    def replacement(group: Any) -> Iterable[Any]:
        return scan(getattr(group, "value", group))

    return mock.patch("ovos_plugin_manager.utils._iter_entrypoints", replacement)


@contextmanager
def logging_to(logger: logging.Logger) -> Iterator[None]:
    """Send OVOS's log to `logger`. Older releases also inspect the whole stack for every line."""
    from ovos_utils.log import LOG

    with (
        mock.patch.object(LOG, "_get_real_logger", lambda: logger),
        mock.patch.object(LOG, "create_logger", lambda *args, **kwargs: logger),
    ):
        yield


def plugin_group(kind: str) -> str:
    """The entry-point group of a `PluginTypes` member, as the installed plugin manager names it."""
    from ovos_plugin_manager.utils import PluginTypes

    return PluginTypes[kind].value


@contextmanager
def always_logging_problems() -> Iterator[None]:
    """Let warnings and errors reach the logger whatever OVOS's own log level is."""
    from ovos_utils.log import LOG

    def is_enabled_for(level: int) -> bool:
        return level >= logging.WARNING or logging.getLogger("OVOS").isEnabledFor(level)

    with mock.patch.object(LOG, "is_enabled_for", is_enabled_for, create=True):
        yield


#: Where the framework calls into a skill and swallows what it raises: (module, function).
HANDLER_CALLERS = frozenset(
    {
        ("ovos_utils.events", "wrapper"),
        ("ovos_workshop.skill_launcher", "_create_skill_instance"),
        ("ovos_workshop.skills.converse", "_handle_converse_request"),
        ("ovos_workshop.skills.fallback", "_handle_fallback_request"),
        ("ovos_workshop.skills.ovos", "__handle_question_query"),
        ("ovos_workshop.skills.ovos", "_handle_converse_request"),
        ("ovos_workshop.skills.ovos", "_handle_session_stop"),
    }
)
#: The functions that poll, by sleeping, for the answer to a question.
ANSWER_POLLERS = frozenset(
    {
        ("ovos_workshop.skills.ovos", "__get_response"),
        ("ovos_workshop.skills.ovos", "_wait_response"),
    }
)


def rereading_class_config() -> AbstractContextManager[Any]:
    """Refresh the part of the configuration that ovos-workshop copies when it is imported."""
    from ovos_config import Configuration
    from ovos_workshop.skills.fallback import FallbackSkill

    fallbacks = Configuration().get("skills", {}).get("fallbacks", {})
    return mock.patch.object(FallbackSkill, "fallback_config", fallbacks, create=True)


def give_up_question(skill: Any, session_id: str) -> None:
    """End one session's question as running out of retries does. An abort would end them all."""
    skill._OVOSSkill__responses[session_id] = None
    skill._OVOSSkill__validated_responses[session_id] = None


def dispatcher_name(service: Any) -> str:
    """The IntentService method that is handed the winning match and its message."""
    return "_dispatch_match" if hasattr(service, "_dispatch_match") else "_emit_match_message"


def next_due(scheduler: Any) -> float | None:
    """When the scheduler's earliest schedule is due, as a timestamp."""
    if not hasattr(scheduler, "schedules"):
        events = list(scheduler.events.values())
        return min((entry[0] for entries in events for entry in entries), default=None)
    now, moments = scheduler.now(), []
    for schedule in scheduler.all_schedules():
        schedule.retime(now)
        if upcoming := schedule.next_after(schedule.cursor):
            moments.append(upcoming.timestamp())
    return min(moments, default=None)


def train_in_the_foreground(padatious: Any) -> None:
    """Newer releases hand some training to a thread that first waits two seconds."""
    if hasattr(padatious, "_spawn_background_trainer"):
        padatious._spawn_background_trainer = padatious._train_sync


def minicroft_stages(options: dict[str, Any]) -> list[str] | None:
    """The stages that a MiniCroft with these options can use; None if that is all of them."""
    import ovoscope

    presets = ("LEAN_DEFAULT_PIPELINE", "DEFAULT_TEST_PIPELINE", "LIGHT_TEST_PIPELINE")
    default = [stage for name in presets for stage in getattr(ovoscope, name, ())]
    stages = options.get("default_pipeline", default)
    if not stages or not isinstance(stages, list | tuple):
        return None
    return [*stages, *(options.get("extra_pipelines") or ())]


def installed_pipelines() -> list[str]:
    """The ids of the pipeline plugins that this core can use, none of them imported."""
    if has_pipeline_plugins():
        return [point.name for point in scan_plugin_group("opm.pipeline")]
    missing = () if importlib.util.find_spec("ovos_padatious") else ("padatious",)
    return [plugin for plugin, name in _OLD_STAGE_NAMES.items() if name not in missing]


#: The packages whose threads do a turn's work.
HANDLER_THREAD_STARTERS = ("ovos_workshop", "ovos_core", "ovos_bus_client", "pyee")


def session_fields() -> set[str]:
    """The keys of a serialized session, those that are left out when empty included."""
    from ovos_bus_client.session import Session

    try:
        from ovos_spec_tools.session import SESSION1_REGISTERED_FIELDS as registered
    except ImportError:
        registered = ()
    omits_empty = Session.__mro__[1].__module__.startswith("ovos_spec_tools")
    return {*Session("").serialize(), *(registered if omits_empty else ())} - {"session_id"}


def stages_that_only_match(stages: Iterable[str]) -> list[str]:
    """In ovos-core 1 the stages without intents run their handlers while they match."""
    acting = () if has_pipeline_plugins() else ("stop", "converse", "fallback", "common_qa")
    return [stage for stage in stages if not stage.startswith(acting)]


def transform_utterance(service: Any, message: Any) -> None:
    """Run the utterance and metadata chains on `message`, as the core does when it arrives."""
    service._handle_transformers(message)
