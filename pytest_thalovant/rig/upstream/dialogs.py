"""Sees each dialog that is rendered. One that goes into another, or to the screen, is not sent."""

from __future__ import annotations

import copy
import functools
import inspect
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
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


#: Told of a dialog's name, its file, each line with what rendering it raises, and the values.
LineReader = Callable[[str, str, list[tuple[str, Exception | None]], dict[str, Any]], None]


def rendering_every_line(reader: LineReader) -> AbstractContextManager[Any]:
    """Try all of a dialog's lines whenever one is wanted, and give one that works if any does."""
    from ovos_utils.dialog import MustacheDialogRenderer as Renderer

    render = Renderer.render
    plain_render = inspect.unwrap(render)

    def tried(renderer: Any, name: str, context: Any, index: int) -> Exception | None:
        spare = copy.copy(renderer)
        spare.recent_phrases = []
        # OVOS reads a value as a template too, which is no fault of the line.
        values = {k: "x" if _has_markup(v) else v for k, v in (context or {}).items()}
        try:
            plain_render(spare, name, values, index)
        except Exception as error:
            return error
        return None

    @functools.wraps(render)
    def rendering(renderer: Any, template_name: str, context: Any = None, index: Any = None) -> Any:
        lines = renderer.templates.get(template_name) if isinstance(template_name, str) else None
        if lines and index is None and isinstance(context, dict | None):
            errors = [tried(renderer, template_name, context, n) for n in range(len(lines))]
            file = _note_template(renderer, template_name).file
            reader(template_name, file, list(zip(lines, errors, strict=True)), context or {})
            index = errors.index(None) if any(errors) and None in errors else None
        return render(renderer, template_name, context, index)

    return mock.patch.object(Renderer, "render", rendering)


def _has_markup(value: Any) -> bool:
    return isinstance(value, str) and not set(value).isdisjoint("<>()[]{}|")


def trips_over_a_value(error: BaseException) -> bool:
    """Whether the renderer took a dialog's value for a malformed template."""
    return type(error).__name__ == "MalformedTemplate" and any(
        frame.f_code.co_name == "render" and any(map(_has_markup, values.values()))
        for frame, _ in traceback.walk_tb(error.__traceback__)
        if isinstance(values := frame.f_locals.get("context"), dict)
    )


def dialog_without_renderer(logger: FrameType) -> Any:
    """With no dialog folder at all there is no renderer to ask, only a line that this logs."""
    return logger.f_locals.get("key") if logger.f_code.co_name == "speak_dialog" else None


def lang_being_spoken(innermost_first: Iterable[FrameType]) -> str | None:
    from ovos_bus_client.message import Message
    from ovos_bus_client.util import get_message_lang

    messages = (frame.f_locals.get("message") for frame in innermost_first)
    message = next((found for found in messages if isinstance(found, Message)), None)
    return get_message_lang(message) if message else None
