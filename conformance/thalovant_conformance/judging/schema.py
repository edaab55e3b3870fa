"""The one check of what a catalogue, a ledger or a report holds."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import Any

from ..refusal import Refused, unknown

_REQUIRED = object()
_PROBE = re.compile(
    r"[A-Za-z0-9][\w.-]*|session:\w+|module:[\w.]+|entry-point:[\w.-]+(:[\w.-]+)?|model:m2v"
)
NUMBER = (int, float)
_KINDS = {
    NUMBER: "a number",
    str: "text in quotes",
    bool: "true or false",
    list: "a list",
    dict: "a table",
}


def is_probe(name: object) -> bool:
    return isinstance(name, str) and _PROBE.fullmatch(name) is not None


class Table:
    """A TOML table or JSON object. Each refusal starts with `where`."""

    def __init__(self, values: Any, where: str) -> None:
        self.values: dict[str, Any] = values
        self.where = where
        if not isinstance(values, dict):
            raise self.refusal(f"found {values!r:.40} where a table should be")

    def refusal(self, why: str) -> Refused:
        return Refused(f"{self.where}: {why}")

    def allow(self, *keys: str) -> Table:
        for key in self.values:
            self.must_know("key", key, keys)
        return self

    def must_know(self, what: str, name: str, known: Collection[str]) -> str:
        if name not in known:
            raise self.refusal(unknown(what, name, known))
        return name

    def check_schema(self, newest: int, otherwise: str = "") -> None:
        schema = self.values.get("schema")
        if type(schema) is not int or schema < 1:
            raise self.refusal(otherwise or f"a ledger starts with `schema = {newest}`")
        if schema > newest:
            raise self.refusal(f"schema {schema} is newer than this release reads; upgrade it")

    def get(self, key: str, kind: Any, default: Any = _REQUIRED) -> Any:
        value = self.values.get(key)
        if value is None and default is _REQUIRED:
            raise self.refusal(f"`{key}` is missing")
        if value is not None and not isinstance(value, kind):
            raise self.refusal(f"`{key}` must be {_KINDS[kind]}")
        return default if value is None else value

    def table(self, key: str, default: Any = _REQUIRED) -> Table:
        return Table(self.get(key, dict, default), self.where)

    def text(self, key: str, allow_blank: bool = False) -> str:
        value: str = self.get(key, str, "" if allow_blank else _REQUIRED).strip()
        if not value and not allow_blank:
            raise self.refusal(f"`{key}` is blank; write it")
        return value

    def one_of(self, key: str, allowed: Sequence[str], default: Any = _REQUIRED) -> str:
        value: str = self.get(key, str, default)
        if value not in allowed:
            raise self.refusal(f"`{key}` is {value!r}, not one of {', '.join(allowed)}")
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        values = tuple(self.get(key, list, ()))
        if not all(isinstance(value, str) for value in values):
            raise self.refusal(f'`{key}` must be a list of texts in quotes, such as ["a", "b"]')
        return values

    def names(self, key: str, *, required: bool = False) -> tuple[str, ...]:
        """Texts, each once and none blank."""
        names = tuple(dict.fromkeys(self.texts(key)))
        if "" in names:
            raise self.refusal(f"`{key}` holds a blank name")
        if required and not names:
            raise self.refusal(f"`{key}` is missing or empty")
        return names
