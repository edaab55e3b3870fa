"""Read the arguments of `setup()` without running `setup.py`.

OVOS skills build their entry point from a URL with f-strings and string methods, so literals
alone are not enough. Whatever needs more than that comes back as `UNKNOWN`.
"""

from __future__ import annotations

import ast
import re
from typing import Any

UNKNOWN: Any = type("Unknown", (), {"__repr__": lambda self: "UNKNOWN"})()

_STRING_METHODS = frozenset(
    {"capitalize", "join", "lower", "lstrip", "partition", "removeprefix", "removesuffix"}
    | {"replace", "rpartition", "rsplit", "rstrip", "split", "strip", "title", "upper"}
)
_CHANGING_METHODS = frozenset(
    {"append", "clear", "extend", "insert", "pop", "remove", "setdefault", "update"}
)
_FANCY_FIELD = re.compile(r"\{\w*[^\w}]")
_MAX_SIZE = 10_000
_MAX_DEPTH = 20
_MAX_CALLS = 10


def setup_arguments(tree: ast.Module) -> dict[Any, tuple[Any, int]]:
    """Each keyword of the `setup()` call, with its value and line number.

    The key `UNKNOWN` stands for `**options` that are computed.
    """
    calls = [n for n in ast.walk(tree) if isinstance(n, ast.Call) and last_name(n.func) == "setup"]
    arguments: dict[Any, tuple[Any, int]] = {}
    for call in calls[:_MAX_CALLS]:
        names: dict[str, Any] = {}
        _follow(tree.body, call, names)
        for keyword in call.keywords:
            value = _value(keyword.value, names)
            given = {keyword.arg: value} if keyword.arg else value
            for key, one in (given if isinstance(given, dict) else {UNKNOWN: UNKNOWN}).items():
                differs = key in arguments and arguments[key][0] != one
                arguments[key] = (UNKNOWN if differs else one, keyword.lineno)
    return arguments


def _follow(body: list[ast.stmt], call: ast.Call, names: dict[str, Any]) -> None:
    """Bind the names that are set on the way to `call`."""
    pending = body[::-1]
    while pending:
        statement = pending.pop()
        if _holds(statement, call):
            blocks = (getattr(statement, name, []) for name in ("body", "orelse", "finalbody"))
            inner = next((b for b in blocks if any(_holds(one, call) for one in b)), [])
            if isinstance(statement, ast.FunctionDef):
                names |= {argument.arg: UNKNOWN for argument in statement.args.args}
                # It is called later, when the rest of the module has run.
                inner = pending[::-1] + inner
            pending = inner[::-1]
        elif isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            value = _value(statement.value, names)
            for target in getattr(statement, "targets", None) or [statement.target]:  # type: ignore[union-attr]
                _bind(target, value, names)
        elif not isinstance(statement, ast.FunctionDef | ast.ClassDef):
            _unsettle(statement, names)


def _holds(statement: ast.stmt, call: ast.Call) -> bool:
    start, end = (
        (statement.lineno, statement.col_offset),
        (statement.end_lineno or 0, statement.end_col_offset or 0),
    )
    return start <= (call.lineno, call.col_offset) < end


def _unsettle(statement: ast.stmt, names: dict[str, Any]) -> None:
    """Forget whatever a branch, a loop or a call such as `.append` may have changed."""
    for node in ast.walk(statement):
        if isinstance(node, ast.Name | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            _bind(node, UNKNOWN, names)
        elif isinstance(node, ast.Attribute) and node.attr in _CHANGING_METHODS:
            _bind(node.value, UNKNOWN, names)


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c` or `c`; empty for any other expression."""
    return getattr(node, "attr", None) or getattr(node, "id", "")


def _bind(target: ast.expr, value: Any, names: dict[str, Any]) -> None:
    while isinstance(target, ast.Subscript | ast.Starred):
        owner = names.get(getattr(target.value, "id", ""))
        key = _value(target.slice, names) if isinstance(target, ast.Subscript) else UNKNOWN
        is_item = isinstance(owner, dict) and isinstance(key, str)
        target, value = target.value, _bounded(owner | {key: value}) if is_item else UNKNOWN  # type: ignore[operator]
    if isinstance(target, ast.Name):
        names[target.id] = value
    elif isinstance(target, ast.Tuple | ast.List):
        fits = isinstance(value, list | tuple) and len(value) == len(target.elts)
        for index, element in enumerate(target.elts):
            _bind(element, value[index] if fits else UNKNOWN, names)


def _value(node: ast.expr, names: dict[str, Any]) -> Any:
    try:
        value = _evaluate(node, names)
    except (TypeError, ValueError, ArithmeticError, LookupError, AttributeError, RecursionError):
        return UNKNOWN
    return _bounded(value)


def _bounded(value: Any) -> Any:
    """`UNKNOWN` for what is large or deep: a few lines can double a value again and again."""
    level, size = [value], 0
    for _ in range(_MAX_DEPTH):
        size += sum(len(one) for one in level if isinstance(one, str | list | tuple | dict))
        if size > _MAX_SIZE or any(isinstance(one, int) and abs(one) > 2**64 for one in level):
            break
        level = [
            part
            for one in level
            if isinstance(one, list | tuple | dict)
            for part in ([*one, *one.values()] if isinstance(one, dict) else one)
        ]
        if not level:
            return value
    return UNKNOWN


def _evaluate(node: ast.expr, names: dict[str, Any]) -> Any:
    def known(inner: ast.expr) -> Any:
        value = _value(inner, names)
        if value is UNKNOWN:
            raise ValueError
        return value

    match node:
        case ast.Name(id=name):
            return names[name]
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value(item, names) for item in items]
        case ast.Dict(keys=keys, values=values):
            pairs = zip(keys, values, strict=True)
            return {_value(k, names) if k else UNKNOWN: _value(v, names) for k, v in pairs}
        case ast.Call(func=ast.Name(id="dict"), args=[], keywords=keywords):
            return {keyword.arg or UNKNOWN: _value(keyword.value, names) for keyword in keywords}
        case ast.JoinedStr(values=pieces):
            return "".join(known(piece) for piece in pieces)
        case ast.FormattedValue(value=inner, conversion=-1, format_spec=None):
            return str(known(inner))
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return known(left) + known(right)
        case ast.Subscript(value=inner, slice=index):
            return known(inner)[known(index)]
        case ast.Slice(lower=lower, upper=upper, step=None):
            return slice(known(lower) if lower else None, known(upper) if upper else None)
        case ast.Call(func=ast.Attribute(value=inner, attr=method), args=args, keywords=keywords):
            text = known(inner)
            plain_format = method == "format" and not _FANCY_FIELD.search(text)
            if not isinstance(text, str) or not (method in _STRING_METHODS or plain_format):
                raise ValueError
            named = {str(keyword.arg): known(keyword.value) for keyword in keywords}
            return getattr(text, method)(*map(known, args), **named)
    return ast.literal_eval(node)
