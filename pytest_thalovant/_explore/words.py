"""What anybody might say in a language, taken from OVOS's own files and number parsers."""

from __future__ import annotations

import importlib.util
import json
import sys
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path

from pytest_thalovant._project.locale import Locale
from pytest_thalovant._project.subjects import locales_in, nearest
from thalovant_skillkit._tools.sources import text_or_empty

UNKNOWN = "zorblat"
NONSENSE = "quim vandor zorblat"
NUMBER = "7"
_ODD_NUMBERS = ("0", "999999999999", "2.5")


class Words:
    def __init__(self, lang: str) -> None:
        self._lang = lang
        #: Each is None where OVOS has no word for it.
        self.stop = self._first("ovos_core", "intent_services/locale", "stop.voc", "stop.intent")
        self.cancel = self._first("ovos_workshop", "locale", "cancel.voc")

    @cached_property
    def yes_and_no(self) -> list[str]:
        if locale := self._locale("ovos_yes_no", "locale"):
            with suppress(ValueError, LookupError):
                words = json.loads(text_or_empty(locale.folder / "yesno.json"))
                return [word if word in words[word] else words[word][0] for word in ("yes", "no")]
        found = (self._first("ovos_workshop", "locale", f"{word}.voc") for word in ("yes", "no"))
        return list(filter(None, found))

    @cached_property
    def numbers(self) -> list[str]:
        spelled = self._formatted("ovos_number_parser", "pronounce_number", 3)
        return [NUMBER, *spelled, *_ODD_NUMBERS]

    @cached_property
    def times(self) -> list[str]:
        """A duration and a time of day."""
        # Importing the parser takes seconds, and a skill that reads times has done so.
        if "ovos_date_parser" not in sys.modules:
            return ["five minutes", "seven o'clock"] * self._lang.startswith("en")
        duration = self._formatted("ovos_date_parser", "nice_duration", 300)
        return duration + self._formatted("ovos_date_parser", "nice_time", datetime(2026, 1, 1, 7))

    def questions(self) -> list[str]:
        english = ["what is the moon", "who is ada lovelace"] * self._lang.startswith("en")
        return english + [f"{opener} {NONSENSE}" for opener in self._openers]

    def question_about(self, subject: str) -> str:
        openers = ["what is"] if self._lang.startswith("en") else self._openers[:1]
        return " ".join([*openers, f"{subject}?"])

    @cached_property
    def _openers(self) -> list[str]:
        return self.phrases("ovos_commonqa", "locale", "QuestionWord.voc")[:3]

    def to_the_player(self, name: str) -> str | None:
        """A sentence of one of OCP's intents, with its slots left in."""
        return self._first("ocp_pipeline", "locale", f"{name}.intent")

    def phrases(self, package: str, folder: str, *names: str) -> list[str]:
        locale = self._locale(package, folder)
        files = (path for name in names for path in locale.folder.rglob(name)) if locale else ()
        return [text.lower() for path in files if locale for text in locale.phrases(path)]

    def _first(self, package: str, folder: str, *names: str) -> str | None:
        return next(iter(self.phrases(package, folder, *names)), None)

    def _locale(self, package: str, folder: str) -> Locale | None:
        spec = importlib.util.find_spec(package)
        locales = locales_in(Path(spec.origin).parent / folder) if spec and spec.origin else {}
        return locales.get(nearest(self._lang, locales) or "")

    def _formatted(self, module: str, function: str, value: object) -> list[str]:
        # They raise all sorts for a language that they lack.
        with suppress(Exception):
            return [str(getattr(importlib.import_module(module), function)(value, lang=self._lang))]
        return []
