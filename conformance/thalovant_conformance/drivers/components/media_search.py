"""The real OCP pipeline plugin and real media skills, which stand on either side of a player."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ovos_bus_client.message import Message

from ... import patches, probes
from ..base import skills
from ..base.bench import Bench
from ..base.trace import Trace
from ..base.wire import Wire
from ..core import Core
from .media import OCP, code

PLUGIN = "ovos-ocp-pipeline-plugin"
#: Noted when a media skill is searched.
SEARCHED = "@skill.searched"


def use_pipeline(core: Core, *, stub_player: bool = True) -> None:
    """Make the plugin the pipeline. The stub player only lets it know that a player is there."""
    probes.need(PLUGIN)
    settings = {"media_providers": {"enabled": False}, "filter_SEI": False, "filter_media": False}
    core.configure({"intents": {PLUGIN: settings, "OCP": settings}})
    core.use_pipeline(f"{PLUGIN}-high")
    core.cleanup.enter_context(
        patches.without_keyword_registration("ocp_pipeline.opm.OCPPipelineMatcher")
    )
    core.when_started(
        lambda: core.cleanup.callback(patches.end_inference_threads, core.stack.pipelines[PLUGIN])
    )
    if stub_player:
        core.on(f"{OCP}.SEI.get", lambda asked: core.send(asked.response({"SEI": []})))


def search_alone(wire: Wire, phrase: str, session: dict[str, Any]) -> Trace:
    """Ask the plugin for a search over a real bus, with no core, player or provider."""
    probes.need(PLUGIN)
    from ocp_pipeline.opm import OCPPipelineMatcher

    wire.cleanup.enter_context(
        patches.without_keyword_registration("ocp_pipeline.opm.OCPPipelineMatcher")
    )
    # Time is real here, so it is told to wait for neither a player nor an answer.
    settings = {"media_providers": {"enabled": False}, "legacy": True, "max_timeout": 0}
    plugin = OCPPipelineMatcher(bus=wire.bus, config=settings)
    wire.cleanup.callback(patches.end_inference_threads, plugin)
    wire.cleanup.callback(plugin.shutdown)
    return wire.emit(f"{OCP}.search", {"utterance": phrase, "lang": "en-US"}, session=session)


def load_skill(bench: Bench, results: Sequence[dict[str, Any]] = ()) -> Any:
    """A skill that finds `results` and renders its own media, noting `@skill.<verb>`."""
    from ovos_utils.ocp import MediaType
    from ovos_workshop.decorators import ocp
    from ovos_workshop.skills.common_play import OVOSCommonPlaybackSkill

    def noting(verb: str) -> Any:
        def handler(skill: Any, message: Message | None = None) -> bool:
            bench.note(f"@skill.{verb}")
            return True

        return handler

    def search(skill: Any, phrase: str, media_type: Any) -> list[dict[str, Any]]:
        bench.note(SEARCHED, {"phrase": phrase})
        return [{"media_type": code("content", "MUSIC"), **entry} for entry in results]

    methods = {
        "search": ocp.ocp_search()(search),
        "on_play": ocp.ocp_play()(noting("play")),
        "on_pause": ocp.ocp_pause()(noting("pause")),
        "on_resume": ocp.ocp_resume()(noting("resume")),
        "on_next": ocp.ocp_next()(noting("next")),
        "on_previous": ocp.ocp_previous()(noting("previous")),
        "stop": noting("stop"),
        "can_stop": lambda skill, message: False,
    }
    jukebox = type("Jukebox", (OVOSCommonPlaybackSkill,), methods)
    kinds = [MediaType.GENERIC, MediaType.MUSIC]
    return skills.load(bench, jukebox, files={}, supported_media=kinds)


def requester(bench: Bench | Wire) -> Any:
    """The interface through which skills and plugins make requests of the player."""
    from ovos_bus_client.apis.ocp import OCPInterface

    return OCPInterface(bench.bus)
