"""What tells one vintage of a stack from another."""

from __future__ import annotations

import inspect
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


def has_listener_outside_core(bus: Any, topic: str) -> bool:
    """Whether anything subscribes to `topic`, other than ovos-core's own manifest."""
    modules = (getattr(listener, "__module__", "") for listener in bus.ee.listeners(topic))
    return any(not module.startswith("ovos_core.") for module in modules)


def topics_heard_by(bus: Any, component: Any) -> list[str]:
    """The topics to which a method of `component` subscribes."""
    return [
        topic
        for topic in bus.ee.event_names()
        if any(getattr(f, "__self__", None) is component for f in bus.ee.listeners(topic))
    ]


def installer_host(bus: Any) -> Any:
    """Start ovos-core's installer: in the skill manager, or alone as ovos-core 1 does."""
    from ovos_core.skill_installer import SkillsStore
    from ovos_core.skill_manager import SkillManager

    if "enable_installer" not in inspect.signature(SkillManager).parameters:
        return SkillsStore(bus)
    return SkillManager(bus, enable_installer=True, enable_file_watcher=False)


def skills_name_for(skill: Any, intent_name: str) -> str:
    """ovos-workshop 9.3 announces an intent without `.intent`, but knows it only with that."""
    known, file = skill.intent_service, f"{intent_name}.intent"
    return file if intent_name not in known and file in known else intent_name


def personas_are_per_session() -> bool:
    """ovos-persona 0.7 and older keep one active persona for all, and never read persona_id."""
    from ovos_persona import PersonaService

    return hasattr(PersonaService, "get_active_persona")
