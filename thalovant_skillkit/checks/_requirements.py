"""`runtime_requirements`, which the core reads on a skill's class before there is an instance."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from pathlib import Path

from thalovant_skillkit._tools.findings import Finding, Severity
from thalovant_skillkit._tools.setup_py import last_name
from thalovant_skillkit.checks._subject import Subject

_NAME = "runtime_requirements"
_PROPERTIES = frozenset({"property", "cached_property", "abstractproperty"})
_METHODS = frozenset({"classmethod", "staticmethod", "cache", "lru_cache"})
_WITHOUT_EFFECT = frozenset({"override", "final", "abstractmethod"})
_INSTANCE_ONLY = frozenset({"bus", "config_core", "lang", "location", "settings", "skill_id"})
_LITERALS = (ast.Constant, ast.Dict, ast.List, ast.Set, ast.Tuple)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_REMEDY = "return a RuntimeRequirements from a @classproperty of ovos_utils"


def runtime_requirements(subject: Subject) -> Iterator[Finding]:
    if not any(_defines(node) for _, node in subject.nodes):
        return
    imported = {
        (path, node.asname): node.name
        for path, node in subject.nodes
        if isinstance(node, ast.alias) and node.asname
    }
    for path, owner in _lineage(subject, imported):
        # A property's setter has the name too, and changes nothing.
        found = [
            node
            for node in _members(owner)
            if _defines(node)
            and not {"setter", "deleter"} & set(map(last_name, getattr(node, "decorator_list", ())))
        ]
        if not found:
            continue
        node = found[-1]
        wrappers, body = _unwrapped(node)
        wrappers = [imported.get((path, name), name) for name in wrappers]
        if fault := _fault([name for name in wrappers if name not in _WITHOUT_EFFECT], body):
            message = f"the core reads {_NAME} on the class, where {fault[0]}: {_REMEDY}"
            yield subject.finding("runtime-requirements", path, node.lineno, message, fault[1])
        return


def _defines(node: ast.AST) -> bool:
    if isinstance(node, ast.AnnAssign):
        return node.value is not None and last_name(node.target) == _NAME
    if isinstance(node, ast.Assign):
        return _NAME in map(last_name, node.targets)
    return isinstance(node, _FUNCTIONS) and node.name == _NAME


def _members(owner: ast.AST) -> Iterator[ast.stmt]:
    for node in ast.iter_child_nodes(owner):
        if isinstance(node, ast.If | ast.Try | ast.ExceptHandler):
            yield from _members(node)
        elif isinstance(node, ast.stmt):
            yield node


def _lineage(
    subject: Subject, imported: dict[tuple[Path, str], str]
) -> Iterator[tuple[Path, ast.ClassDef]]:
    """The skill's class, then its bases in the skill's own code, left to right."""
    skill = subject.skill
    classes = [(path, node) for path, node in subject.nodes if isinstance(node, ast.ClassDef)]
    pending = [(skill.module_file, skill.class_name or "")]
    seen = set()
    while pending:
        file, name = pending.pop()
        name = imported.get((file, name), name)
        named = [(path, node) for path, node in classes if node.name == name and node not in seen]
        if named:
            path, node = min(named, key=lambda one: (one[0] != file, one[0] != skill.class_file))
            seen.add(node)
            yield path, node
            pending += [(path, last_name(base)) for base in reversed(node.bases)]
        elif "Skill" in name:
            # OVOS's own definition comes before that of a mixin to its right.
            seen |= {node for _, node in classes if not node.bases}


def _unwrapped(node: ast.stmt) -> tuple[list[str], ast.AST]:
    """The names of the decorators, outermost first, and what they wrap."""
    if isinstance(node, _FUNCTIONS):
        return [last_name(getattr(one, "func", one)) for one in node.decorator_list], node
    wrappers, value = [], getattr(node, "value", node)
    while isinstance(value, ast.Call):
        wrappers.append(last_name(value.func))
        value = value.args[0] if value.args else ast.Name("")
    return wrappers, value


def _fault(wrappers: list[str], body: ast.AST) -> tuple[str, Severity] | None:
    outer = next(iter(wrappers), None)
    if wrappers[:2] == ["classmethod", "property"]:
        return "@classmethod over @property is a method from Python 3.13 on", "warning"
    if outer in _PROPERTIES:
        return f"a {outer} gives no value, so the skill does not load", "error"
    if outer in _METHODS or (outer is None and isinstance(body, (*_FUNCTIONS, ast.Lambda))):
        return "a method is never called, so the skill does not load", "error"
    if outer == "dict" or (outer is None and isinstance(body, _LITERALS)):
        return "this is no RuntimeRequirements, so the skill does not load", "error"
    if outer == "classproperty" and isinstance(body, _FUNCTIONS):
        nodes = list(ast.walk(body))
        returned = [node.value for node in nodes if isinstance(node, ast.Return) and node.value]
        if not returned or any(isinstance(value, _LITERALS) for value in returned):
            return "this returns no RuntimeRequirements, so the skill does not load", "error"
        receiver = [argument.arg for argument in body.args.args[:1]]
        for node in nodes:
            is_own = isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in receiver
            if is_own and last_name(node) in _INSTANCE_ONLY:
                return f"{ast.unparse(node)} has no value yet", "warning"
    return None
