"""The members that every base class adds to its OVOS counterpart.

Skills' unit tests often build an instance with `__new__` alone, so nothing here relies on
`__init__` having run.
"""

from __future__ import annotations

import random
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ovos_bus_client.message import dig_for_message
from ovos_utils import classproperty
from ovos_utils.process_utils import RuntimeRequirements
from ovos_workshop.decorators import skill_api_method

from thalovant_skillkit import speech
from thalovant_skillkit._runtime import upstream
from thalovant_skillkit._runtime.files import numbered_lines
from thalovant_skillkit._runtime.groups import one_sentence
from thalovant_skillkit.locale import SkillResources
from thalovant_skillkit.message import context_of, location, message_lang, utterance
from thalovant_skillkit.selection import ShuffleBagPool
from thalovant_skillkit.ssml import Speech, carries_markup, speech_parts
from thalovant_skillkit.ssml._dialog import FORMAT_ERRORS, fill_line, single_braces
from thalovant_skillkit.ssml._syntax import holds_tags
from thalovant_skillkit.text import fold

if TYPE_CHECKING:
    from ovos_workshop.skills.ovos import OVOSSkill as _Host
else:
    _Host = object

_BOM = "\ufeff"
_FRAMEWORK_PACKAGES = ("thalovant_skillkit", "ovos_workshop")


def _with_newlines(line: str) -> str:
    return line.replace("\\n", "\n")


class SkillHelpers(_Host):
    LOCALE_DIR: Path | str | None = None

    REQUIRES_NETWORK = False
    REQUIRES_INTERNET = False
    REQUIRES_GUI = False
    # `None` follows the REQUIRES_* flag: needed before loading, and no working without it.
    NETWORK_BEFORE_LOAD: bool | None = None
    INTERNET_BEFORE_LOAD: bool | None = None
    GUI_BEFORE_LOAD: bool | None = None
    NO_NETWORK_FALLBACK: bool | None = None
    NO_INTERNET_FALLBACK: bool | None = None
    NO_GUI_FALLBACK: bool | None = None

    @classproperty
    def runtime_requirements(cls) -> RuntimeRequirements:
        values = {}
        for need in ("network", "internet", "gui"):
            required = getattr(cls, f"REQUIRES_{need.upper()}")
            before_load = getattr(cls, f"{need.upper()}_BEFORE_LOAD")
            works_without = getattr(cls, f"NO_{need.upper()}_FALLBACK")
            values[f"requires_{need}"] = required
            values[f"{need}_before_load"] = required if before_load is None else before_load
            values[f"no_{need}_fallback"] = not required if works_without is None else works_without
        return RuntimeRequirements(**values)

    # Messages and settings

    utterance = staticmethod(utterance)
    context_of = staticmethod(context_of)
    location_of = staticmethod(location)
    fold = staticmethod(fold)

    def _own_lang(self) -> str:
        # Published skills call this, underscore and all.
        return speech._skill_lang(self)

    def lang_of(self, message: Any) -> str:
        """The language of a message, or the skill's own if it names none."""
        return message_lang(message, self._own_lang())

    def setting(self, key: str, default: Any = None) -> Any:
        """A setting, or `default` if it is missing, `None` or cannot be read."""
        try:
            value = self.settings.get(key)
        except Exception:
            return default
        return default if value is None else value

    # Resources

    @classmethod
    def locale_dir(cls) -> Path:
        """`LOCALE_DIR`, or the first `locale/` beside this class or one it derives from."""
        if cls.LOCALE_DIR:
            return Path(cls.LOCALE_DIR)
        places = [
            Path(file).resolve().parent / "locale"
            for ancestor in cls.__mro__
            if ancestor.__module__.split(".")[0] not in _FRAMEWORK_PACKAGES
            and (file := getattr(sys.modules.get(ancestor.__module__), "__file__", None))
        ]
        return next(filter(Path.is_dir, places), places[0] if places else Path("locale"))

    @property
    def locale_resources(self) -> SkillResources:
        """The skill's translations. `resources` remains OVOS's own object."""
        if "_locale_resources" not in self.__dict__:
            root = self.locale_dir()
            if not self.LOCALE_DIR and not root.is_dir() and getattr(self, "res_dir", None):
                root = Path(self.res_dir, "locale")
            self.__dict__.setdefault("_locale_resources", SkillResources(root))
        return self.__dict__["_locale_resources"]

    def mentions(self, utterance: str, voc_name: str, lang: str | None = None) -> bool:
        """Whether the utterance contains a term of the vocabulary."""
        return self.locale_resources.voc_match(voc_name, utterance, lang or self._own_lang())

    def mentioned_term(self, utterance: str, voc_name: str, lang: str | None = None) -> str:
        """The longest term of the vocabulary in the utterance, folded, or `""`."""
        return self.locale_resources.voc_term(voc_name, utterance, lang or self._own_lang())

    def dialog(self, name: str, lang: str | None = None, data: dict | None = None) -> str:
        """A random line of a dialog, filled in; unfilled if that fails; `name` if there is none."""
        lines, twin = self.locale_resources.dialog_twins(name, lang or self._own_lang())
        if not lines:
            # Gives `name`, from the one place where the pytest plugin notices a missing file.
            return self.locale_resources.dialog(name, lang or self._own_lang())
        index = random.randrange(len(lines))
        line = one_sentence(lines[index], random.choice)
        twin_line = _with_newlines(twin[index]) if twin else None
        try:
            return fill_line(_with_newlines(line), twin_line, data)
        except FORMAT_ERRORS:
            return line

    # Replies as text

    def reply(self, utterance: str, lang: str, context: dict) -> str | None:
        """Override this to answer with text, or with `None` to decline."""
        raise NotImplementedError(f"{type(self).__name__} does not define reply()")

    @skill_api_method
    def preview_reply(
        self, utterance: str = "", lang: str | None = None, context: dict | None = None
    ) -> str:
        """What the skill would answer, with nothing spoken; empty if it has no answer."""
        try:
            return self.reply(utterance or "", lang or self._own_lang(), context or {}) or ""
        except NotImplementedError:
            return ""

    # Speaking
    #
    # OVOS finds the message being answered among the arguments of the last ten calls. Each method
    # below looks first and hands it on as an argument, so the calls added here cannot hide it.

    speak_to = speech.speak_to

    def speak(
        self,
        utterance: str,
        expect_response: bool = False,
        wait: bool | int = False,
        meta: dict | None = None,
    ) -> None:
        """OVOS's `speak`, with any markup sent beside the words instead of among them."""
        self.__speak(dig_for_message(), utterance, expect_response, wait, meta)

    def __speak(
        self, message: Any, text: str, expect_response: bool, wait: bool | int, meta: dict | None
    ) -> None:
        words, markup = speech_parts(text, getattr(self, "skill_id", None))
        if markup is None:
            super().speak(words, expect_response, wait, meta)
        else:
            speech.emit_speech(
                self,
                message,
                text,
                lang=self.lang,
                expect_response=expect_response,
                meta=meta,
                wait=wait,
            )

    def speak_dialog(
        self,
        key: str,
        data: dict | None = None,
        expect_response: bool = False,
        wait: bool | int = False,
        render_callback: Callable[[str, str], str] | None = None,
    ) -> None:
        """OVOS's `speak_dialog`, plus the dialog's SSML twin and the markup of its values."""
        self.__speak_dialog(dig_for_message(), key, data, expect_response, wait, render_callback)

    def speak_varied_dialog(
        self,
        key: str,
        data: dict | None = None,
        *,
        expect_response: bool = False,
        wait: bool = False,
    ) -> None:
        """`speak_dialog` that uses every line before it repeats one."""
        self.__speak_dialog(dig_for_message(), key, data, expect_response, wait, varied=True)

    def __speak_dialog(
        self,
        message: Any,
        key: str,
        data: dict | None,
        expect_response: bool,
        wait: bool | int,
        render_callback: Callable[[str, str], str] | None = None,
        *,
        varied: bool = False,
    ) -> None:
        if isinstance(key, Speech) or holds_tags(key):
            text = key
        elif (drawn := self.__draw_line(key, data or {}, varied)) is not None:
            text = drawn
        else:
            # Older Workshops take no `render_callback`.
            callback = {"render_callback": render_callback} if render_callback else {}
            super().speak_dialog(key, data, expect_response, wait, **callback)
            return
        if render_callback is not None:
            reworded = render_callback(text, self.lang)
            if isinstance(reworded, Speech) or reworded != text:
                text = reworded
        self.speak(text, expect_response, wait, meta={"dialog": key, "data": data or {}})

    def __draw_line(self, key: str, data: dict, varied: bool) -> str | None:
        """One of the lines that OVOS has for a dialog, or `None` to leave the dialog to OVOS."""
        native = upstream.native_dialog_lines(self, key)
        # OVOS keeps a byte-order mark, and then takes an opening comment for a line to say.
        lines = [line for _, line in numbered_lines("\n".join(native).replace(_BOM, ""))]
        if not lines:
            return None
        twin = None
        if self.locale_resources.has_ssml(key):
            own_lines, own_twin = self.locale_resources.dialog_twins(key, self.lang)
            twin = own_twin if list(map(single_braces, own_lines)) == lines else None
        ovos_would_garble = _BOM in native[0] or any(map(holds_tags, (*lines, *data.values())))
        if not (varied or twin or carries_markup(data) or ovos_would_garble):
            return None

        bags = self.__dict__.setdefault("_dialog_bags", ShuffleBagPool[str]())
        (line,) = bags.draw(lines, key=(self.lang, key))
        twin_line = twin[lines.index(line)] if twin else None
        return fill_line(one_sentence(line, random.choice), twin_line, data)
