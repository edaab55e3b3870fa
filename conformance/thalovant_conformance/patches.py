"""Differences between OVOS versions, and every use of an upstream private name."""

from __future__ import annotations

from pathlib import Path
from typing import Any

#: The probe for a core that loads pipeline plugins; ovos-core 1 has its stages built in.
PLUGGABLE_CORE = "module:ovos_core.intent_services.service"
#: ovos-classifiers has plugins here that try a download each time that they are imported.
OLD_SOLVER_GROUPS = (
    "intentbox.keywords",
    "neon.plugin.lang.detect",
    "neon.plugin.solver",
    "opm.solver.multiple_choice",
    "opm.solver.reading_comprehension",
    "opm.solver.summarization",
)


def move_resources(skill: Any, folder: Path) -> None:
    """Make a live skill read `folder`. It would not notice a file added to its old one."""
    skill.res_dir = str(folder)
    skill._lang_resources.clear()


def has_listener_outside_core(bus: Any, topic: str) -> bool:
    """Whether anything subscribes to `topic`, other than ovos-core's own manifest."""
    modules = (getattr(listener, "__module__", "") for listener in bus.ee.listeners(topic))
    return any(not module.startswith("ovos_core.") for module in modules)


def is_tiered(plugin_id: str) -> bool:
    """Whether an installed pipeline plugin's stages are `<id>-high`, `-medium` and `-low`."""
    from importlib import metadata

    return hasattr(metadata.entry_points(group="opm.pipeline")[plugin_id].load(), "match_high")


#: By engine: the value lists of the entities that a live plugin holds for a language.
ENTITY_STORES: dict[str, Any] = {
    "palavreado": lambda plugin, lang: plugin._vocab[lang].values(),
    "padacioso": lambda plugin, lang: plugin.containers[lang].entity_samples.values(),
    "nebulento": lambda plugin, lang: plugin.containers[lang].registered_entities.values(),
    "padatious": lambda plugin, lang: plugin.containers[lang].padaos.entity_lines.values(),
    "m2v": lambda plugin, lang: [
        values for by_lang in plugin.entities.values() for values in by_lang.get(lang, {}).values()
    ],
}


def topics_heard_by(bus: Any, component: Any) -> list[str]:
    """The topics to which a method of `component` subscribes."""
    return [
        topic
        for topic in bus.ee.event_names()
        if any(getattr(f, "__self__", None) is component for f in bus.ee.listeners(topic))
    ]


def debug_logging() -> Any:
    """A context in which OVOS, and the logger that a bench gave it, let every level through."""
    from unittest import mock

    from ovos_utils.log import LOG

    logger = LOG._get_real_logger()
    logger.setLevel("DEBUG")
    # setLevel clears the cached answers of registered loggers only, and a bench's is not one.
    logger._cache.clear()
    return mock.patch.object(LOG, "level", "DEBUG")


def watch_built_in_stages(service: Any, watch: Any) -> None:
    """ovos-core 1 takes no pipeline plugin: call `watch` as one would be, ahead of its stages."""
    built_in = service.get_pipeline
    service.get_pipeline = lambda *args, **named: [("watch", watch), *built_in(*args, **named)]


def end_inference_threads(plugin: Any) -> None:
    """The persona and OCP plugins never shut their padatious containers' thread pools down."""
    from concurrent.futures import ThreadPoolExecutor

    for container in plugin.intent_matchers.values():
        manager: Any = getattr(container, "intents", None)
        if pool := getattr(manager, "_executor", None):
            pool.shutdown()
            # A new pool has no thread until it is used, and lets a shared container serve again.
            manager._executor = ThreadPoolExecutor(thread_name_prefix="padatious-inference")


def without_config_watcher() -> Any:
    """A context in which a service starts no file watcher, whose threads would outlive it."""
    from unittest import mock

    from ovos_config import Configuration

    return mock.patch.object(Configuration, "set_config_watcher", staticmethod(lambda *_: None))


def personas_are_per_session() -> bool:
    """ovos-persona 0.7 and older keep one active persona for all, and never read persona_id."""
    from ovos_persona import PersonaService

    return hasattr(PersonaService, "get_active_persona")


def without_keyword_registration(plugin_class: str) -> Any:
    """A context in which a plugin announces no vocabulary, which takes old stacks seconds."""
    from unittest import mock

    return mock.patch(f"{plugin_class}.load_vocab_files", lambda *args: None, create=True)
