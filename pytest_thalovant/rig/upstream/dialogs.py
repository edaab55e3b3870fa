"""Sees each dialog that is rendered. One that goes into another, or to the screen, is not sent."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple
from unittest import mock


class Rendered(NamedTuple):
    name: Any
    found: bool
    #: Its file, or for SkillKit a file of that name in the locale folder; empty if unknown.
    file: str = ""
    #: Empty if the file's folder says it.
    lang: str = ""


_listeners: list[Callable[[Rendered], None]] = []


@contextmanager
def following_dialogs(listener: Callable[[Rendered], None]) -> Iterator[None]:
    """Tell `listener`, on the rendering thread. Scopes may nest."""
    from ovos_utils.dialog import MustacheDialogRenderer as Renderer

    from thalovant_skillkit.locale import SkillResources

    with ExitStack() as patches:
        for owner, name, note in (
            ()
            if _listeners
            else (
                (Renderer, "load_template_file", _note_file),
                (Renderer, "render", _note_template),
                (SkillResources, "dialog", _note_lines),
            )
        ):
            noting = _after(note, getattr(owner, name))
            patches.enter_context(mock.patch.object(owner, name, noting))
        _listeners.append(listener)
        patches.callback(_listeners.remove, listener)
        yield


def _after(note: Callable[..., Rendered | None], method: Any) -> Callable[..., Any]:
    @functools.wraps(method)
    def noting(*args: Any, **kwargs: Any) -> Any:
        if rendered := note(*args, **kwargs):
            for listener in list(_listeners):
                listener(rendered)
        return method(*args, **kwargs)

    return noting


def _note_file(renderer: Any, template_name: str, filename: Any) -> None:
    vars(renderer).setdefault("files_by_name", {})[template_name] = str(filename)


def _note_template(renderer: Any, template_name: str, *args: Any, **kwargs: Any) -> Rendered:
    file = vars(renderer).get("files_by_name", {}).get(template_name, "")
    return Rendered(template_name, template_name in renderer.templates, file)


def _note_lines(resources: Any, name: str, lang: Any, *args: Any, **kwargs: Any) -> Rendered:
    file = str(Path(resources.root, f"{name}.dialog"))
    return Rendered(name, bool(resources.dialog_lines(name, lang)), file, str(lang))


def dialog_without_renderer(logger: FrameType) -> Any:
    """With no dialog folder at all there is no renderer to ask, only a line that this logs."""
    return logger.f_locals.get("key") if logger.f_code.co_name == "speak_dialog" else None


def lang_being_spoken(innermost_first: Iterable[FrameType]) -> str | None:
    from ovos_bus_client.message import Message
    from ovos_bus_client.util import get_message_lang

    messages = (frame.f_locals.get("message") for frame in innermost_first)
    message = next((found for found in messages if isinstance(found, Message)), None)
    return get_message_lang(message) if message else None
