"""Some other program that plays media, and speaks MPRIS."""

from __future__ import annotations

from typing import Any

from ..base.bench import Bench
from ..base.dbus import PrivateDbus

PREFIX = "org.mpris.MediaPlayer2"
PATH = "/org/mpris/MediaPlayer2"
PLAYER = f"{PREFIX}.Player"
PROPERTIES = "org.freedesktop.DBus.Properties"

_TRACK = "/test/track"
#: Each method's argument types, and the status that it leads to.
_METHODS: dict[str, tuple[str, str | None]] = {
    "Play": ("", "Playing"),
    "Pause": ("", "Paused"),
    "PlayPause": ("", None),
    "Stop": ("", "Stopped"),
    "Next": ("", None),
    "Previous": ("", None),
    "Seek": ("x", None),
    "SetPosition": ("ox", None),
}
_ABILITIES = ("CanControl", "CanPlay", "CanPause", "CanSeek", "CanGoNext", "CanGoPrevious")
_SETTINGS = ("Shuffle", "LoopStatus")


class DesktopPlayer:
    """Each method called and property set is noted as `@desktop.<its name>`, with `player`."""

    def __init__(
        self, bench: Bench, dbus: PrivateDbus, name: str, art: str = "", **properties: Any
    ) -> None:
        from dbus_next import Variant

        self.name = name
        self.bus_name = f"{PREFIX}.{name}"
        self.uri = f"https://tracks.invalid/{name}"
        #: How many calls it has had, of any kind.
        self.calls = 0
        self._bench, self._dbus = bench, dbus
        metadata = {
            "mpris:trackid": Variant("o", _TRACK),
            "mpris:length": Variant("x", 180_000_000),
            "xesam:title": Variant("s", name),
            "xesam:url": Variant("s", self.uri),
            **({"mpris:artUrl": Variant("s", art)} if art else {}),
        }
        self._properties = {
            "PlaybackStatus": Variant("s", "Playing"),
            "LoopStatus": Variant("s", "None"),
            "Shuffle": Variant("b", False),
            "Position": Variant("x", 0),
            "Metadata": Variant("a{sv}", metadata),
            **{ability: Variant("b", True) for ability in _ABILITIES},
        }
        for key, value in properties.items():
            self._properties[key] = Variant(self._properties[key].signature, value)
        self._connection = dbus.connect()
        self._connection.add_message_handler(lambda message: bench.script(self._answer, message))
        dbus.run(self._connection.request_name(self.bus_name))

    @property
    def status(self) -> str:
        return str(self.shows("PlaybackStatus"))

    def shows(self, name: str) -> Any:
        return self._properties[name].value

    def user_sets(self, status: str) -> None:
        """The user presses a button in the program's own window."""

        async def press() -> None:
            self._change("PlaybackStatus", status)

        self._dbus.run(press())

    def retitle(self, title: str) -> None:
        """The track's metadata changes, and its status does not."""
        from dbus_next import Variant

        async def change() -> None:
            self._change("Metadata", {**self.shows("Metadata"), "xesam:title": Variant("s", title)})

        self._dbus.run(change())

    def die(self) -> None:
        """The program crashes: its name leaves the bus, with no last word on its status."""
        self._dbus.run(self._connection.release_name(self.bus_name))

    def _change(self, key: str, value: Any) -> None:
        from dbus_next import Message, Variant

        if value != self._properties[key].value:
            self._properties[key] = Variant(self._properties[key].signature, value)
            body = [PLAYER, {key: self._properties[key]}, []]
            signal = Message.new_signal(PATH, PROPERTIES, "PropertiesChanged", "sa{sv}as", body)
            self._connection.send(signal)

    def _answer(self, call: Any) -> Any:
        from dbus_next import Message, MessageType

        if call.message_type != MessageType.METHOD_CALL or call.path != PATH:
            return None
        self.calls += 1
        if call.member == "Introspect":
            return Message.new_method_return(call, "s", [self._description()])
        if call.member == "GetAll":
            return Message.new_method_return(call, "a{sv}", [self._properties])
        if call.member == "Get" and call.body[1] in self._properties:
            return Message.new_method_return(call, "v", [self._properties[call.body[1]]])
        if call.member == "Set" and call.body[1] in _SETTINGS:
            self._note(call.body[1])
            self._change(call.body[1], call.body[2].value)
        elif call.member in _METHODS:
            self._note(call.member)
            toggled = "Paused" if self.status == "Playing" else "Playing"
            if status := toggled if call.member == "PlayPause" else _METHODS[call.member][1]:
                self._change("PlaybackStatus", status)
        else:
            return None
        return Message.new_method_return(call)

    def _note(self, name: str) -> None:
        self._bench.note(f"@desktop.{name}", {"player": self.name})

    def _description(self) -> str:
        from dbus_next import PropertyAccess
        from dbus_next.introspection import Arg, ArgDirection, Interface, Method, Node, Property

        # dbus-next annotates a direction as a list, and compares it as one value.
        inward: Any = ArgDirection.IN
        methods = [
            Method(name, [Arg(kind, inward) for kind in kinds])
            for name, (kinds, _) in _METHODS.items()
        ]
        properties = [
            Property(key, value.signature, PropertyAccess.READ)
            if key not in _SETTINGS
            else Property(key, value.signature)
            for key, value in self._properties.items()
        ]
        node = Node.default()
        node.interfaces.append(Interface(PLAYER, methods, properties=properties))
        return str(node.tostring())
