"""Read the arguments of `setup()` without running `setup.py`.

OVOS skills build their entry point from a URL with f-strings and string methods, so literals
alone are not enough. Whatever needs more than that comes back as `UNKNOWN`.
"""

from __future__ import annotations

import ast
from typing import Any

UNKNOWN: Any = type("Unknown", (), {"__repr__": lambda self: "UNKNOWN"})()

_STRING_METHODS = frozenset(
    {"capitalize", "join", "lower", "lstrip", "partition", "removeprefix", "removesuffix"}
    | {"replace", "rpartition", "rsplit", "rstrip", "split", "strip", "title", "upper"}
)
_MAX_SIZE = 10_000


def setup_arguments(tree: ast.Module) -> dict[str, tuple[Any, int]]:
    """Each keyword of the `setup()` call, with its value and line number."""
    names: dict[str, Any] = {}
    for statement in tree.body:
        for inner in statement.body if isinstance(statement, ast.If) else [statement]:
            if isinstance(inner, ast.Assign):
                for target in inner.targets:
                    _bind(target, _value(inner.value, names), names)
            elif isinstance(inner, ast.AnnAssign) and inner.value:
                _bind(inner.target, _value(inner.value, names), names)
            elif isinstance(inner, ast.AugAssign):
                _bind(inner.target, UNKNOWN, names)
    arguments = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and last_name(node.func) == "setup":
            for keyword in node.keywords:
                value = _value(keyword.value, names)
                if keyword.arg:
                    arguments[keyword.arg] = (value, keyword.lineno)
                elif isinstance(value, dict):
                    arguments.update({key: (v, keyword.lineno) for key, v in value.items()})
    return arguments


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c` or `c`; empty for any other expression."""
    return getattr(node, "attr", None) or getattr(node, "id", "")


def _bind(target: ast.expr, value: Any, names: dict[str, Any]) -> None:
    if isinstance(target, ast.Name):
        names[target.id] = value
    elif isinstance(target, ast.Tuple | ast.List):
        fits = isinstance(value, list | tuple) and len(value) == len(target.elts)
        for index, element in enumerate(target.elts):
            _bind(element, value[index] if fits else UNKNOWN, names)


def _value(node: ast.expr, names: dict[str, Any]) -> Any:
    try:
        value = _evaluate(node, names)
    except (TypeError, ValueError, LookupError, AttributeError, RecursionError):
        return UNKNOWN
    return UNKNOWN if isinstance(value, str | list) and len(value) > _MAX_SIZE else value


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
            plain_format = method == "format" and "{:" not in text
            if not isinstance(text, str) or not (method in _STRING_METHODS or plain_format):
                raise ValueError
            named = {str(keyword.arg): known(keyword.value) for keyword in keywords}
            return getattr(text, method)(*map(known, args), **named)
    return ast.literal_eval(node)
