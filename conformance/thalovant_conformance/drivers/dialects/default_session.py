"""The device's own session lives in the core's store, which a hand-built carrier must reach."""

from __future__ import annotations

from ovos_bus_client.message import Message
from ovos_bus_client.session import Session, SessionManager

from ..calls import call


def is_merged_on_arrival() -> bool:
    """Older cores ignore what a `default` carrier holds."""
    return hasattr(SessionManager, "fold_inbound")


def store(message: Message) -> None:
    """Lay the message's carrier over the stored session, if it is the device's."""
    carrier = message.context.get("session")
    if not isinstance(carrier, dict) or carrier.get("session_id") != "default":
        return
    if is_merged_on_arrival():
        SessionManager.fold_inbound(message)
    else:
        stored = SessionManager.default_session.serialize()
        SessionManager.update(call(Session.deserialize, {**stored, **carrier}))
