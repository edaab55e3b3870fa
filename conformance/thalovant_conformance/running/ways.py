"""A failure's way: which assertion failed and what it saw, without what varies between runs."""

from __future__ import annotations

import ast
import functools
import hashlib
import re
import traceback
from collections.abc import Mapping, Set
from pathlib import Path
from typing import Any

from ..text_files import read_leniently

#: The operator and operands of the comparison that failed an `assert`.
Comparison = tuple[str, Any, Any]

_VARYING = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(to carry \S+), saw \[.*", r"\1"),
        # An exception's text differs between Python versions.
        (r"(to return, saw \w+)\(.*", r"\1"),
        # A whole session holds the machine's time zone, and whatever else the turn changed.
        (r"session=\{.*", "session=<session>"),
        # Any change may add or drop a warning that has nothing to do with the one sought.
        (r", saw only <@log .*", ", saw none"),
        # Where pytest cuts a long text depends on the times and paths in it.
        (r"\S*\.\.\..*", "…"),
        (r"<(?:\w+\.)*(\w+) object at 0x[0-9a-f]+>", r"<\1>"),
        (r"0x[0-9a-f]{6,}", "#"),
        (r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12,}", "<id>"),
        (r"(?<=\d)[-_][0-9a-f]{5}(?![0-9a-z])", ""),
        (r"(?<![\w.:/}>])/(?:[^\s/'\"]+/)+", "<folder>/"),
        (r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+)?", "<time>"),
        (r"(127\.0\.0\.1|localhost):\d+", r"\1"),
        (r"\d{9,}(?:\.\d+)?|\d+\.\d{3,}(?:e-?\d+)?", "#"),
        (r"(<[^\s<>]+ [{\[][^<>]{60})[^<>]*>", r"\1…>"),
    )
]
_DEPTH = 6
_SET_OF_TEXTS = re.compile(r"\{('[^']*'(?:, '[^']*')+)\}")


def of(error: BaseException, suites: Path, comparison: Comparison | None) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename).is_relative_to(suites)]
    # A comprehension has a frame of its own only before Python 3.12.
    site = " > ".join(dict.fromkeys(_statement(frame) for frame in own))
    if comparison and own and own[-1] is frames[-1]:
        saw = _compared(*comparison)
    else:
        saw = steady(str(error).strip().partition("\n")[0])
    return f"{_short(site, 100)} => {_short(saw, 240)}".removeprefix(" => ")


def steady(text: str) -> str:
    """`text` without the ids, times, paths and orders that are not the stack's behaviour."""
    for pattern, replacement in _VARYING:
        text = pattern.sub(replacement, text)
    text = _SET_OF_TEXTS.sub(lambda found: f"{{{', '.join(sorted(found[1].split(', ')))}}}", text)
    return "".join(letter if letter.isprintable() else "?" for letter in text)


@functools.cache
def _parsed(file: str) -> tuple[str, list[ast.stmt]]:
    source = read_leniently(Path(file))
    return source, [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt)]


def _statement(frame: traceback.FrameSummary) -> str:
    """The source of the frame's statement on one line, numbered if its function repeats it."""
    source, statements = _parsed(frame.filename)

    def spans(node: ast.stmt) -> bool:
        return node.lineno <= (frame.lineno or 0) <= (node.end_lineno or 0)

    def text(node: ast.stmt) -> str:
        whole = ast.get_source_segment(source, node) or ""
        head = whole.partition("\n")[0] if hasattr(node, "body") else whole
        flat = " ".join(re.sub(r"(?m)(^\s*|  )# .*", "", head).split())
        return re.sub(r"(?<=[(\[{]) |,? (?=[)\]}])", "", flat)

    around = list(filter(spans, statements))
    if not around:
        return frame.name
    failed = around[-1]
    earlier = sum(
        type(node) is type(failed) and node.lineno < failed.lineno and text(node) == text(failed)
        for node in ast.walk(around[0])
        if isinstance(node, ast.stmt)
    )
    return text(failed) + f" #{earlier + 1}" * bool(earlier)


def _compared(operator: str, left: Any, right: Any) -> str:
    if isinstance(right, Mapping) and operator in ("in", "not in"):
        right = {key: value for key, value in right.items() if key == left}
    elif isinstance(left, Mapping) and isinstance(right, Mapping) and operator == "==":
        left, right = (
            {key: value for key, value in one.items() if (key, value) not in other.items()}
            for one, other in ((left, right), (right, left))
        )
    return f"{_shown(left)} {operator} {_shown(right)}"


def _shown(value: Any, depth: int = _DEPTH) -> str:
    if not depth:
        return "…"
    if isinstance(value, Mapping) and "session_id" in value and depth < _DEPTH:
        return "<session>"
    if isinstance(value, Mapping):
        pairs = (f"{_shown(key)}: {_shown(item, depth - 1)}" for key, item in value.items())
        return f"{{{', '.join(sorted(pairs))}}}"
    if isinstance(value, Set):
        return f"{{{', '.join(sorted(_shown(item, depth - 1) for item in value))}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(_shown(item, depth - 1) for item in value)}]"
    return steady(repr(value))


def _short(text: str, limit: int) -> str:
    """What is cut off still counts, as a digest."""
    if len(text) <= limit:
        return text
    return f"{text[:limit]}… {hashlib.sha256(text.encode()).hexdigest()[:6]}"
