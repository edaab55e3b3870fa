"""Scripted toolboxes on ovos-plugin-manager's real host, and the real PHAL tool service."""

from __future__ import annotations

import time
from typing import Any

from ... import probes
from ..base.bench import Bench
from ..base.trace import Seen, Trace
from ..dialects import spellings
from .asking import ask

#: Noted with `toolbox` and `tool`.
TOOL_RAN = "@tool.ran"
CALL = "ovos.persona.tools.call"

_GROUP = "opm.agents.toolbox"


class Toolbox:
    """Each tool in `tools` doubles `number`, 1 unless given, and says which toolbox did it.

    But the tool `raising` raises, and `malformed` returns what its schema forbids.
    """

    def __init__(self, bench: Bench, *tools: str) -> None:
        probes.need("module:ovos_plugin_manager.templates.agent_tools")
        from ovos_plugin_manager.templates.agent_tools import ToolArguments, ToolOutput
        from pydantic import create_model

        self.id = bench.fresh("box")
        self.tools = list(tools)
        self.seconds_to_discover = 0.0
        self._bench = bench
        self._arguments = create_model("Arguments", __base__=ToolArguments, number=(int, 1))
        self._output = create_model("Output", __base__=ToolOutput, twice=(int, ...), by=(str, ...))

    def definition(self, tool: str) -> dict[str, Any]:
        return {
            "name": tool,
            "description": f"What {tool} does.",
            "argument_schema": self._arguments.model_json_schema(),
            "output_schema": self._output.model_json_schema(),
            "toolbox_id": self.id,
        }

    def host(self) -> Toolbox:
        """Bind it to the bench's bus, as a persona would."""
        self._bench.do(lambda: self.plugin_class()().bind(self._bench.bus))
        return self

    def call_as_served(self, tool: str, session: str = "default") -> Seen:
        """The one answer to a call, on the older topic if the host has not the spec's."""
        served = CALL in spellings.subscriptions(self._bench)
        topic = CALL if served else f"ovos.persona.tools.{self.id}.call"
        trace = ask(self._bench, topic, {"toolbox_id": self.id, "name": tool}, session)
        return trace.one(f"{topic}.response")

    def plugin_class(self) -> type:
        from ovos_plugin_manager.templates.agent_tools import ToolBox

        def construct(plugin: Any, config: Any = None, bus: Any = None) -> None:
            ToolBox.__init__(plugin, self.id, config=config, bus=bus)

        def discover(plugin: Any) -> list[Any]:
            if self.seconds_to_discover:
                time.sleep(self.seconds_to_discover)
            return [*map(self._tool, self.tools)]

        members = {"__init__": construct, "discover_tools": discover}
        return type("ScriptedToolbox", (ToolBox,), members)

    def _tool(self, name: str) -> Any:
        from ovos_plugin_manager.templates.agent_tools import AgentTool

        def run(arguments: Any) -> dict[str, Any]:
            self._bench.note(TOOL_RAN, {"toolbox": self.id, "tool": name})
            if name == "raising":
                raise LookupError("no such word")
            return {"twice": "many" if name == "malformed" else 2 * arguments.number, "by": self.id}

        description = self.definition(name)["description"]
        return AgentTool(name, description, self._arguments, self._output, run)


def serve(bench: Bench, *toolboxes: Toolbox) -> None:
    """Start the tool service, with these as the only installed toolboxes."""
    probes.need("ovos-phal-plugin-tools")
    from ovos_phal_plugin_tools import OVOSToolsPHALPlugin

    bench.hide(_GROUP)
    for toolbox in toolboxes:
        bench.offer(_GROUP, toolbox.id, toolbox.plugin_class())
    service = bench.result_of(lambda: OVOSToolsPHALPlugin(bus=bench.bus))
    bench.cleanup.callback(service.shutdown)


def ran(trace: Trace) -> list[tuple[str, str]]:
    return [(note.data["toolbox"], note.data["tool"]) for note in trace.all(TOOL_RAN)]
