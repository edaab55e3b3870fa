"""The real GUI client libraries, behind a real skill, and the calls that an application makes."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from typing import Any

from ... import probes
from ..base import skills
from ..base.bench import Bench
from ..base.trace import Trace

#: Noted when the application's handler has returned.
RETURNED = "@application.returned"
PICTURE = "https://pictures.invalid/zebra.png"

#: By the template that it asks for: the names that a call has in the libraries, and its arguments.
CALLS: dict[str, tuple[tuple[str, ...], tuple[Any, ...]]] = {
    "SYSTEM_loading": (("show_loading", "show_loading_animation"), ("brewing",)),
    "SYSTEM_status": (("show_status", "show_status_animation"), ("brewed", True)),
    "SYSTEM_error": (("show_error",), ("no water",)),
    "SYSTEM_text": (("show_text",), ("hello",)),
    "SYSTEM_image": (("show_image",), (PICTURE,)),
    "SYSTEM_animated_image": (("show_animated_image",), (PICTURE,)),
    "SYSTEM_list": (("show_list",), ([{"title": "tea"}],)),
    "SYSTEM_grid": (("show_grid",), ([{"image": PICTURE}],)),
    "SYSTEM_table": (("show_table",), (["tea", "minutes"], [["green", 2]])),
    "SYSTEM_html": (("show_html",), ("<p>hello</p>",)),
    "SYSTEM_url": (("show_url",), ("https://pages.invalid/",)),
    "SYSTEM_clock": (("show_clock",), ()),
    "SYSTEM_timer": (("show_timer",), (2_000_000_000,)),
    "SYSTEM_weather": (("show_weather",), (20, 15, 25, "Sunny")),
    "SYSTEM_map": (("show_map",), (38.7, -9.1)),
    "SYSTEM_face": (("show_face",), ()),
}


class Application:
    """A real skill that displays through its own `gui` ("skill-gui") or through "api-client"."""

    def __init__(self, bench: Bench, library: str) -> None:
        probes.need("ovos-workshop")
        from ovos_workshop.skills import OVOSSkill

        self._bench = bench
        self.skill = skills.load(bench, OVOSSkill, files={})
        self.gui = self.skill.gui
        if library == "api-client":
            probes.need("ovos-gui-api-client")
            from ovos_gui_api_client import GUIInterface

            self.gui = GUIInterface(self.skill.skill_id, bench.bus)

    def run(self, act: Callable[[Any], Any]) -> Trace:
        """One handler run in the test's session. `act` is given the library's interface."""

        def handle(message: Any) -> None:
            self._bench.script(act, self.gui)
            self._bench.note(RETURNED)

        topic = f"test.{self._bench.fresh('go')}"
        self.skill.add_event(topic, handle)
        return self._bench.emit(topic)

    def attempt(self, method: str, *args: Any, **options: Any) -> Trace:
        """A call that the library may lack or refuse, and then a plain text as a control."""

        def act(gui: Any) -> None:
            with contextlib.suppress(ValueError, TypeError):
                if hasattr(gui, method):
                    getattr(gui, method)(*args, **options)
            gui.clear()
            gui.show_text("control", "control")

        return self.run(act)

    def show_everything(self) -> dict[str, Trace]:
        """Each of the `CALLS` that the library has, and the release that follows it."""
        return {
            template: self.run(_showing(name, args))
            for template, (names, args) in CALLS.items()
            for name in names
            if hasattr(self.gui, name)
        }


def _showing(method: str, args: tuple[Any, ...]) -> Callable[[Any], None]:
    def act(gui: Any) -> None:
        getattr(gui, method)(*args)
        gui.release()

    return act


def pages(trace: Trace) -> list[str]:
    return [name for show in trace.some("gui.page.show") for name in show.data["page_names"]]


def content(trace: Trace) -> Mapping[str, Any]:
    """The namespace's data as of the first show."""
    values: dict[str, Any] = {}
    for update in trace.before(trace.some("gui.page.show")[0]).all("gui.value.set"):
        values.update(update.data)
    return {key: value for key, value in values.items() if value is not None and key != "__from"}
