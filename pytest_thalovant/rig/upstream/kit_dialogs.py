"""SkillKit fills in some dialogs itself, where OVOS's renderer does not see their lines."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

from pytest_thalovant.rig.upstream.dialogs import LineReader


@contextmanager
def reading_every_kit_line(reader: LineReader) -> Iterator[None]:
    """Enter it once the skill is imported."""
    if (members := sys.modules.get("thalovant_skillkit.skill._members")) is None:
        yield
        return
    helpers = members.SkillHelpers
    text_of, speak_varied = helpers.dialog, helpers.speak_varied_dialog

    def read(skill: Any, name: str, lang: str, data: dict[str, Any]) -> None:
        resources = skill.locale_resources
        name = name.removesuffix(".dialog")
        locales = resources.candidate_langs(lang)
        files = (resources._find(locale, "dialog", f"{name}.dialog") for locale in locales)
        if file := next(filter(None, files), None):
            lines = [(line, _error_of(line, data)) for line in resources.dialog_lines(name, lang)]
            reader(name, str(file), lines, data)

    def dialog(skill: Any, name: str, lang: str | None = None, data: Any = None) -> Any:
        # With no values, the caller may mean to fill the line in itself.
        if data:
            read(skill, name, lang or skill._own_lang(), data)
        return text_of(skill, name, lang, data)

    def speak_varied_dialog(skill: Any, key: str, data: Any = None, **how: Any) -> Any:
        read(skill, key, skill.lang, data or {})
        return speak_varied(skill, key, data, **how)

    with mock.patch.multiple(helpers, dialog=dialog, speak_varied_dialog=speak_varied_dialog):
        yield


def _error_of(line: str, data: dict[str, Any]) -> Exception | None:
    from thalovant_skillkit._runtime.groups import one_sentence
    from thalovant_skillkit.ssml._dialog import FORMAT_ERRORS, fill_line

    try:
        fill_line(one_sentence(line, lambda options: options[0]), None, data)
    except FORMAT_ERRORS as error:
        return error
    return None
