"""The base classes: each is an OVOS skill class with the library's helpers added."""

from __future__ import annotations

from typing import Any

from ovos_workshop.skills.fallback import FallbackSkill
from ovos_workshop.skills.ovos import OVOSSkill

from thalovant_skillkit._runtime import upstream
from thalovant_skillkit.fallback import register_once, resolve_priority
from thalovant_skillkit.message import standardize
from thalovant_skillkit.skill._members import SkillHelpers

__all__ = [
    "ThalovantCommonPlaySkill",
    "ThalovantConversationalCommonPlaySkill",
    "ThalovantConversationalFallbackSkill",
    "ThalovantConversationalSkill",
    "ThalovantFallbackSkill",
    "ThalovantSkill",
]

_ConversationalSkill: Any = upstream.conversational_base()
_CommonPlaySkill: Any = upstream.common_play_base()


class _TakesFollowUps:
    def can_converse(self, message: Any) -> bool:
        """Whether to be offered this turn at all. By default `converse` sees every one."""
        return True


class ThalovantSkill(SkillHelpers, OVOSSkill):
    """A skill that answers its own intents."""


class ThalovantConversationalSkill(_TakesFollowUps, SkillHelpers, _ConversationalSkill):
    """A skill that also takes follow-up turns, in `converse`."""


class ThalovantFallbackSkill(SkillHelpers, FallbackSkill):
    """A skill that is asked when no intent matched. Define `can_answer` and `reply`."""

    FALLBACK_PRIORITY = 100
    QUESTIONS_ONLY = False

    def initialize(self) -> None:
        """Registers the fallback, so an override has to call this too."""
        super().initialize()
        self.register_thalovant_fallback()

    def register_thalovant_fallback(self) -> bool:
        """Register `handle_fallback`, unless it already is. Returns whether it was now."""
        return register_once(self, self.handle_fallback, self.fallback_priority())

    def fallback_priority(self) -> int:
        """`FALLBACK_PRIORITY`, unless the `fallback_priority` setting moves it within 91 to 100."""
        configured = {"fallback_priority": self.setting("fallback_priority")}
        return resolve_priority(configured, self.FALLBACK_PRIORITY)

    @staticmethod
    def asks(utterance: str, lang: str | None) -> bool:
        """Whether the utterance is a question, by its question mark or its question words."""
        import thalovant_languages

        return thalovant_languages.asks(utterance or "", standardize(lang))

    def claims(self, utterance: str, lang: str | None) -> bool:
        """For `can_answer` to call: false for a statement if `QUESTIONS_ONLY` is set."""
        return not self.QUESTIONS_ONLY or self.asks(utterance, lang or self._own_lang())

    def can_answer(self, message: Any) -> bool:
        """Override this with a quick, narrow test of whether the utterance is the skill's."""
        raise NotImplementedError(f"{type(self).__name__} does not define can_answer()")

    def handle_fallback(self, message: Any) -> bool:
        """Speak what `reply` returns. Returns `False`, passing the turn on, if that is nothing."""
        answer = self.reply(
            self.utterance(message), self.lang_of(message), self.context_of(message)
        )
        if not answer:
            return False
        self.speak(answer)
        return True


class ThalovantConversationalFallbackSkill(
    _TakesFollowUps, ThalovantFallbackSkill, _ConversationalSkill
):
    """A fallback that also takes follow-up turns."""


if _CommonPlaySkill is not None:

    class ThalovantCommonPlaySkill(SkillHelpers, _CommonPlaySkill):
        """A skill that searches for media and plays it, through Open Common Play."""

    class ThalovantConversationalCommonPlaySkill(
        _TakesFollowUps, _ConversationalSkill, ThalovantCommonPlaySkill
    ):
        """A media skill that also takes follow-up turns."""

else:
    ThalovantCommonPlaySkill = None  # type: ignore[assignment,misc]
    ThalovantConversationalCommonPlaySkill = None  # type: ignore[assignment,misc]
