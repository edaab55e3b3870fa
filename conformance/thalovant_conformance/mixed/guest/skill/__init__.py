"""An ordinary skill for any ovos-workshop since 3.4, which announces each run of a handler."""

from __future__ import annotations

from typing import Any

from ovos_bus_client.message import Message, dig_for_message
from ovos_workshop.decorators import fallback_handler, intent_handler
from ovos_workshop.intents import IntentBuilder
from ovos_workshop.skills import fallback

try:
    from ovos_workshop.skills import converse

    _Conversing: Any = converse.ConversationalSkill
except ImportError:
    # Every skill could converse then.
    _Conversing = object


class TeaSkill(fallback.FallbackSkill, _Conversing):
    @intent_handler("brew.intent")
    def brew(self, message: Message) -> None:
        self._ran(f"template({message.data.get('flavour')})", message)

    @intent_handler(IntentBuilder("polish").require("polish").require("kettle"))
    def polish(self, message: Message) -> None:
        self._ran("keyword", message)

    def can_converse(self, message: Message) -> bool:
        return True

    def converse(self, message: Message) -> bool:
        return self._take("sugar", "converse", message)

    def can_stop(self, message: Message) -> bool:
        return True

    def stop_session(self, session: Any) -> bool:
        self._ran("stop", dig_for_message())
        return True

    def can_answer(self, *question: Any) -> bool:
        return True

    @fallback_handler(priority=50)
    def shrug(self, message: Message) -> bool:
        return self._take("zebra", "fallback", message)

    def _take(self, word: str, handler: str, message: Message) -> bool:
        is_mine = word in message.data["utterances"][0]
        if is_mine:
            self._ran(handler, message)
        return is_mine

    def _ran(self, handler: str, message: Message) -> None:
        self.bus.emit(message.forward("mixed.ran", {"handler": handler}))
