"""ovos-core as its own command starts it, with a plugin or a skill that a test holds up."""

from __future__ import annotations

import inspect
import threading
from typing import Any

from pytest_thalovant.rig import PIPELINE_GROUP, bare_bus, upstream

from ..actors.transformer import ScriptedTransformer, entry_point_group
from ..core import Core

SKILL_GROUPS = ("opm.skill", "ovos.plugin.skill")
#: Noted when the held pipeline or skill begins to load.
HELD = "@startup.held"

# Longer than the loader's waits for training, and than the time between its scans.
_WHOLE_START = 100


class StartingCore(Core):
    """Nothing runs until `boot`. The pipeline is the scripted stages, then those added here."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        #: While this is clear, a slow pipeline, transformer or skill stays in mid-load.
        self._released = threading.Event()
        self._manager: Any = None
        self.hide(*SKILL_GROUPS)
        # Unanswered, the loader would try outside hosts to see whether it is online.
        online = {"internet_connected": True}
        self.on("ovos.PHAL.internet_check", lambda asked: self.send(asked.response(online)))

    def slow_pipeline(self, answer: Any = None, *, fails: type[BaseException] | None = None) -> str:
        stage = self.stage(answer)
        self.offer(PIPELINE_GROUP, stage.id, self._slowed(stage.plugin_class(), fails))
        return str(stage.id)

    def slow_transformer(self) -> None:
        transformer = ScriptedTransformer(self, "utterance")
        plugins = self._plugins[entry_point_group("utterance")]
        plugins[transformer.id] = self._slowed(plugins[transformer.id])

    def slow_skill(self) -> str:
        """The loader finds it at its next scan, if it has started."""
        from ovos_workshop.skills.ovos import OVOSSkill

        skill_id = f"{self.fresh('slow')}.test"
        skill = type("Slow", (OVOSSkill,), {"initialize": lambda _: self._hold()})
        for group in SKILL_GROUPS:
            self._plugins.setdefault(group, {})[skill_id] = skill
        return skill_id

    def boot(self, *, loader: bool = True) -> None:
        """Start, and go as far as it can without what is held."""
        from ovos_core.skill_manager import SkillManager

        def start() -> None:
            self._manager = SkillManager(
                self.bus, enable_intent_service=True, enable_file_watcher=False
            )
            self._manager.start()

        self.start()
        self.cleanup.callback(self._stop)
        self.begin(start if loader else self._start_intent_service)
        self.elapse(1)

    def release(self) -> None:
        """Let what is held load, and the start finish. A later load is held again."""
        self.do(self._released.set)
        self.elapse(_WHOLE_START)
        self._released.clear()

    def restart_intent_service(self) -> None:
        self.do(self._manager.intents.shutdown)
        self._manager.intents = None
        self.do(self._start_intent_service)

    def _start_intent_service(self) -> None:
        service = upstream.start_intent_service(self.bus, self._stages)
        self.cleanup.callback(service.shutdown)

    def _slowed(self, plugin: type, fails: type[BaseException] | None = None) -> type:
        def construct(instance: Any, *args: Any, **named: Any) -> None:
            self._hold()
            if fails:
                raise fails("its model is missing")
            inspect.getattr_static(plugin, "__init__")(instance, *args, **named)

        return type("Slow", (plugin,), {"__init__": construct})

    def _hold(self) -> None:
        self.note(HELD)
        self._released.wait()

    def _stop(self) -> None:
        self.release()
        if self._manager:
            self.do(self._manager.shutdown)

    def _arranged(self) -> dict[str, Any]:
        for group in SKILL_GROUPS:
            self._plugins.setdefault(group, {})
        return super()._arranged()

    def _enter_rig(self, **options: Any) -> Any:
        options["config"] = {**options["config"], "intents": {"pipeline": self._stages}}
        return self.cleanup.enter_context(bare_bus(**options))
