"""ovos-core's intent service, its plugins and its sessions, the same way on every version."""

from __future__ import annotations

import functools
import importlib.util
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any
from unittest import mock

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


@contextmanager
def noting_pipeline_errors() -> Iterator[dict[str, Exception]]:
    """By plugin id, what a pipeline plugin raised as it was made. Upstream logs only its text."""
    errors: dict[str, Exception] = {}
    if not has_pipeline_plugins():
        yield errors
        return
    from ovos_plugin_manager.pipeline import OVOSPipelineFactory

    load = OVOSPipelineFactory.load_plugin

    def noting(pipe_id: str, *args: Any, **options: Any) -> Any:
        try:
            return load(pipe_id, *args, **options)
        except Exception as error:
            errors[pipe_id] = error
            raise

    with mock.patch.object(OVOSPipelineFactory, "load_plugin", staticmethod(noting)):
        yield errors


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


def plugin_group(kind: str) -> str:
    """The entry-point group of a `PluginTypes` member, as the installed plugin manager names it."""
    from ovos_plugin_manager.utils import PluginTypes

    return PluginTypes[kind].value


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


def session_fields() -> set[str]:
    """The keys of a serialized session, those that are left out when empty included."""
    from ovos_bus_client.session import Session

    try:
        from ovos_spec_tools.session import SESSION1_REGISTERED_FIELDS as registered
    except ImportError:
        registered = ()
    omits_empty = Session.__mro__[1].__module__.startswith("ovos_spec_tools")
    return {*Session("").serialize(), *(registered if omits_empty else ())} - {"session_id"}


def intercept_routing(service: Any, stages: Any, transform: Any, dispatch: Any) -> None:
    """For the service's life. Each function is called with upstream's own, then its arguments."""
    dispatcher = "_dispatch_match" if hasattr(service, "_dispatch_match") else "_emit_match_message"
    service.get_pipeline = functools.partial(stages, service.get_pipeline)
    setattr(service, dispatcher, functools.partial(dispatch, getattr(service, dispatcher)))
    if chain := getattr(service, "intent_plugins", None):
        chain.transform = functools.partial(transform, chain.transform)


def stages_that_only_match(stages: Iterable[str]) -> list[str]:
    """In ovos-core 1 the stages without intents run their handlers while they match."""
    acting = () if has_pipeline_plugins() else ("stop", "converse", "fallback", "common_qa")
    return [stage for stage in stages if not stage.startswith(acting)]


def transform_utterance(service: Any, message: Any) -> None:
    """Run the utterance and metadata chains on `message`, as the core does when it arrives."""
    service._handle_transformers(message)
