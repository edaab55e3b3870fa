"""Times a cup of tea, for each room that asks."""

from ovos_bus_client.message import Message
from ovos_bus_client.session import Session, SessionManager
from ovos_workshop.decorators import intent_handler
from ovos_workshop.skills import OVOSSkill

DEFAULT_MINUTES = 3


class TeaSkill(OVOSSkill):
    def initialize(self) -> None:
        self.brewing: set[str] = set()

    @intent_handler("brew.intent")
    def brew(self, message: Message) -> None:
        kind = message.data.get("kind") or self.settings.get("favourite")
        kind = kind or self.get_response("which")
        if not kind or self.ask_yesno("confirm", {"kind": kind}) != "yes":
            self.speak_dialog("cancelled")
            return
        room = SessionManager.get(message).session_id
        minutes = self.settings.get("minutes", DEFAULT_MINUTES)
        self.brewing.add(room)
        self.schedule_event(self.ready, minutes * 60, {"kind": kind}, name=f"tea-{room}")
        self.gui.show_text(kind)
        self.speak_dialog("brewing", {"kind": kind, "minutes": minutes})

    def ready(self, message: Message) -> None:
        self.brewing.discard(SessionManager.get(message).session_id)
        self.speak_dialog("ready", {"kind": message.data["kind"]})

    def can_stop(self, message: Message) -> bool:
        return SessionManager.get(message).session_id in self.brewing

    def stop_session(self, session: Session) -> bool:
        if session.session_id not in self.brewing:
            return False
        self.brewing.discard(session.session_id)
        self.cancel_scheduled_event(f"tea-{session.session_id}")
        return True
