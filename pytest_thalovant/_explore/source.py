"""What can be read off a skill's Python files."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pytest_thalovant._project.subjects import Subject


def python_files(subject: Subject) -> list[Path]:
    file = subject.module_file
    in_package = (file.parent / "__init__.py").is_file()
    found = sorted(file.parent.rglob("*.py")) if in_package else [file]
    foreign = {"test", "tests", "site-packages", "build"}
    return [path for path in found if not foreign & set(path.relative_to(file.parent).parts)]


def mentions(subjects: Sequence[Subject], *words: str) -> bool:
    """Whether the source has one of these. It saves the boots that could show nothing."""
    sources = (path.read_bytes() for subject in subjects for path in python_files(subject))
    return any(word.encode() in source for source in sources for word in words)


def settings_read(subject: Subject) -> Iterator[tuple[str, Any]]:
    """Each name with its default. One that the skill writes itself is its state, and has none."""
    nodes: list[ast.AST] = []
    for path in python_files(subject):
        with suppress(SyntaxError, ValueError):
            nodes += ast.walk(ast.parse(path.read_bytes()))
    items = [n for n in nodes if isinstance(n, ast.Subscript) and _is_settings(n.value)]
    written = {_constant(item.slice) for item in items if isinstance(item.ctx, ast.Store)}
    read: list[Sequence[ast.expr]] = [[item.slice] for item in items]
    read += [
        node.args
        for node in nodes
        if isinstance(node, ast.Call) and node.args and isinstance(node.func, ast.Attribute)
        if node.func.attr in ("get", "setdefault") and _is_settings(node.func.value)
    ]
    for arguments in sorted(read, key=len):
        if isinstance(name := _constant(arguments[0]), str):
            unknown = None if name in written else ""
            yield name, _constant(arguments[1]) if len(arguments) > 1 else unknown


def _is_settings(node: ast.expr) -> bool:
    return isinstance(node, ast.Attribute) and node.attr == "settings"


def _constant(node: ast.expr) -> Any:
    return node.value if isinstance(node, ast.Constant) else None
