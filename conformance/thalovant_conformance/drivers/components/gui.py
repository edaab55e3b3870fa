"""Real ovos-gui, and the scripted displays that show what it tells them.

The adapter's methods are those of upstream's adapter interface; the spec leaves their names open.
"""

from __future__ import annotations

import socket
from collections.abc import Mapping, Sequence
from typing import Any

from ... import patches, probes
from ..base.bench import Bench
from ..base.trace import Trace

#: Noted with the `address` on which the service wanted to accept display clients.
LISTENING = "@gui.listening"


class Adapter:
    """An installed render backend. Make it before the bench starts.

    Each attribute that is a topic is noted when the service makes that call. `connected=None`
    leaves the connection report out; `breaks` is "building" or "handling".
    """

    def __init__(
        self,
        bench: Bench,
        *,
        settings: Mapping[str, Any] | None = None,
        connected: bool | None = None,
        breaks: str | None = None,
    ) -> None:
        self.id = bench.fresh("adapter")
        self.built, self.shown, self.updated = self._topics("built", "shown", "updated")
        self.activated, self.deactivated = self._topics("activated", "deactivated")
        self.idle, self.status = self._topics("idle", "status")
        self.loaded = False
        self._bench = bench
        self._breaks = breaks
        bench.offer(probes.GUI_ADAPTERS, self.id, self._plugin_class(connected))
        bench.configure({"gui": {"adapters": {self.id: dict(settings or {})}}})

    def _topics(self, *events: str) -> list[str]:
        return [f"@{self.id}.{event}" for event in events]

    def _plugin_class(self, connected: bool | None) -> type:
        from ovos_plugin_manager.templates import gui

        def construct(plugin: Any, config: Any = None, bus: Any = None) -> None:
            self._bench.note(self.built, {"config": config, "shared_bus": bus is self._bench.bus})
            if self._breaks == "building":
                raise RuntimeError(f"{self.id} cannot be built")
            plugin.config, plugin.bus, self.loaded = config, bus, True

        def hook(topic: str, *names: str) -> Any:
            def called(_: Any, *args: Any, **kwargs: Any) -> None:
                self._bench.note(topic, {**dict(zip(names, args, strict=False)), **kwargs})
                if self._breaks == "handling":
                    raise RuntimeError(f"{self.id} cannot draw")

            return called

        members = {
            "__init__": construct,
            "dispatch_template": hook(self.shown, "template", "skill_id", "data", "session_id"),
            "on_session_update": hook(self.updated, "skill_id", "data", "session_id"),
            "on_namespace_activated": hook(self.activated, "skill_id", "session_id"),
            "on_namespace_deactivated": hook(self.deactivated, "skill_id", "session_id"),
            "on_status_event": hook(self.status, "event_name", "data", "session_id"),
            "on_idle": hook(self.idle),
        }
        if connected is not None:
            members["any_client_connected"] = lambda _: connected
        return type("Adapter", (getattr(gui, "AbstractGUIPlugin", object),), members)


class Screen(Adapter):
    """Whatever display the service can drive, for clauses that are not about adapters.

    It is an adapter where the service loads those, and else a client of its Qt protocol, which
    has templates and a stack of namespaces but no sessions.
    """

    framework = "qt5"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._stack: list[str] = []
        self._pages: dict[str, list[str]] = {}
        self._data: dict[str, dict[str, Any]] = {}
        bench.when_started(self._connect)

    def send_gui_pages(self, pages: Sequence[Any], namespace: str, position: int) -> None:
        self._pages.setdefault(namespace, [])[position:position] = [page.name for page in pages]

    def send(self, frame: dict[str, Any]) -> None:
        kind, name = frame["type"].removeprefix("mycroft."), frame["namespace"]
        if kind == "session.list.insert":
            self._raise(frame["data"][0]["skill_id"])
        elif kind == "session.list.move":
            self._raise(self._stack.pop(frame["from"]))
        elif kind == "session.list.remove":
            name = self._stack.pop(frame["position"])
            self._pages[name], self._data[name] = [], {}
            self._bench.note(self.deactivated, {"skill_id": name})
        elif kind == "session.set":
            self._data.setdefault(name, {}).update(frame["data"])
        elif kind == "session.delete":
            self._data.get(name, {}).pop(frame["property"], None)
        elif frame.get("event_name") == "page_gained_focus":
            template = self._pages[name][frame["data"]["number"]]
            shown = {"template": template, "skill_id": name, "data": self._data.get(name, {})}
            self._bench.note(self.shown, shown)

    def _raise(self, name: str) -> None:
        self._stack.insert(0, name)
        self._bench.note(self.activated, {"skill_id": name})

    def _connect(self) -> None:
        if not self.loaded:
            from ovos_gui.bus import GUIWebsocketHandler

            GUIWebsocketHandler.clients.append(self)
            self._bench.cleanup.callback(GUIWebsocketHandler.clients.remove, self)


class GuiService:
    """Make it before the bench starts, and before any `Screen`; it starts with the bench.

    `set`, `show` and `clear` are a producer's messages; their other keywords go in the context.
    """

    def __init__(self, bench: Bench) -> None:
        probes.need("ovos-gui")
        self._bench = bench
        bench.when_started(self._start)

    def need_adapters(self) -> None:
        """Once the adapters are made: skip if none was built, which another clause demands."""
        if not any(record.frame.topic.endswith(".built") for record in self._bench.records):
            probes.guard(probes.GUI_ADAPTERS, "this ovos-gui loads no adapters")

    def set(self, name: str, values: Mapping[str, Any], **context: Any) -> Trace:
        return self._send("gui.value.set", name, values, context)

    def show(
        self, name: str, *pages: str, index: int | None = None, idle: Any = 60, **context: Any
    ) -> Trace:
        """`SYSTEM_text` unless other pages are given. None leaves `index` or `__idle` out."""
        data = {"page_names": list(pages or ["SYSTEM_text"]), "index": index, "__idle": idle}
        given = {key: value for key, value in data.items() if value is not None}
        return self._send("gui.page.show", name, given, context)

    def clear(self, name: str, **context: Any) -> Trace:
        return self._send("gui.clear.namespace", name, {}, context)

    def _send(self, topic: str, name: str, data: Any, context: dict[str, Any]) -> Trace:
        return self._bench.emit(topic, {**data, "__from": name}, **context)

    def _start(self) -> None:
        from ovos_gui import service

        bench = self._bench

        def listen(listener: Any, *address: Any, **_: Any) -> None:
            own = listener.getsockname() if isinstance(listener, socket.socket) else address
            bench.note(LISTENING, {"address": list(own)})

        bench.cleanup.enter_context(patches.gui_on(bench.bus, listen))
        running = bench.result_of(service.GUIService)
        bench.cleanup.callback(running.stop)
        bench.do(running.run)
