"""Classes and exceptions as JSON, to cross between pytest's process and the core's."""

from __future__ import annotations

import functools
import importlib.util
import json
import sys
from collections.abc import Mapping
from contextlib import suppress
from types import ModuleType
from typing import Any

from pytest_thalovant._errors import SkillError


def pack_class(wanted: Any) -> dict[str, Any] | None:
    """None if no import gives it, as with a class that a function made."""
    name, qualname = getattr(wanted, "__module__", ""), getattr(wanted, "__qualname__", "")
    module = sys.modules.get(name)
    if not getattr(module, "__file__", None) or _member(module, qualname) is not wanted:
        return None
    parts = name.split(".")
    names = [".".join(parts[: depth + 1]) for depth in range(len(parts))]
    # By file, because pytest and checkouts import modules from outside the path.
    modules = [
        (one, getattr(found, "__file__", None), list(getattr(found, "__path__", ())))
        for one, found in zip(names, map(sys.modules.get, names), strict=True)
    ]
    return {"modules": modules, "name": qualname}


def unpack_class(parcel: Mapping[str, Any]) -> Any:
    for name, file, path in parcel["modules"]:
        if name in sys.modules:
            continue
        spec = importlib.util.spec_from_file_location(name, file) if file else None
        module = importlib.util.module_from_spec(spec) if spec else ModuleType(name)
        sys.modules[name] = module
        if spec and spec.loader:
            spec.loader.exec_module(module)
        else:
            module.__path__ = path
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(sys.modules[parent], child, module)
    return functools.reduce(getattr, parcel["name"].split("."), sys.modules[name])


def pack_error(error: BaseException) -> dict[str, Any]:
    args: list[Any] = [str(error)]
    with suppress(TypeError, ValueError):
        args = json.loads(json.dumps(error.args))
    kinds = [(kind.__module__, kind.__qualname__) for kind in type(error).__mro__]
    causes = error.errors if isinstance(error, SkillError) else []
    return {"kinds": kinds, "args": args, "str": str(error), "errors": [*map(pack_error, causes)]}


def unpack_error(parcel: Mapping[str, Any]) -> BaseException:
    """Of the same class if this process has it, and else of a namesake with the nearest base."""
    known = [_member(sys.modules.get(module), name) for module, name in parcel["kinds"]]
    with suppress(Exception):
        error = known[0](*parcel["args"])
        if isinstance(error, SkillError):
            error.errors = [*map(unpack_error, parcel["errors"])]
        if isinstance(error, BaseException) and str(error) == parcel["str"]:
            return error
    module, name = parcel["kinds"][0]
    bases = (kind for kind in known if isinstance(kind, type) and issubclass(kind, BaseException))
    members = {"__module__": module, "__str__": lambda self: parcel["str"]}
    for base in bases:
        with suppress(TypeError):
            return base.__new__(type(name.rpartition(".")[2], (base,), members), *parcel["args"])
    return Exception(parcel["str"])


def _member(module: Any, qualname: str) -> Any:
    return functools.reduce(lambda at, name: getattr(at, name, None), qualname.split("."), module)
