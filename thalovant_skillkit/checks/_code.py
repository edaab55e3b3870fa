"""What the skill's Python says: fallback priorities, and the resources that it names."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path

from thalovant_skillkit._tools.findings import Finding
from thalovant_skillkit._tools.setup_py import last_name
from thalovant_skillkit.checks._subject import Resource, Subject

LOW_BAND = range(91, 101)
# ovos-core's three fallback stages between them ask these priorities, and no others.
_ASKED = range(1, 102)

#: A call's name: the position and keyword of the argument that is a priority.
_PRIORITY_CALLS = {"fallback_handler": (0, "priority"), "register_fallback": (1, "priority")}
#: A call's name: the position and keyword of the argument that names a file, and its suffix.
_RESOURCE_CALLS = {
    "speak_dialog": (0, "key", ".dialog"),
    "speak_varied_dialog": (0, "key", ".dialog"),
    "dialog": (0, "name", ".dialog"),
    "get_response": (0, "dialog", ".dialog"),
    "ask_yesno": (0, "prompt", ".dialog"),
    "ask_selection": (1, "dialog", ".dialog"),
    "intent_handler": (0, "intent_parser", ".intent"),
    "intent_file_handler": (0, "intent_file", ".intent"),
    "conversational_intent": (0, "intent_file", ".intent"),
    "register_intent_file": (0, "intent_file", ".intent"),
}
# Other objects have methods of these names too.
_ONLY_ON_THE_SKILL = frozenset({"dialog", "get_response"})
# The dialog calls also take a sentence, which they say as it is.
_DIALOG_NAME = re.compile(r"[A-Za-z0-9_-]+(?:[./][A-Za-z0-9_-]+)*")


def _argument(call: ast.Call, position: int, keyword: str) -> ast.expr | None:
    if position < len(call.args):
        return call.args[position]
    return next((given.value for given in call.keywords if given.arg == keyword), None)


def _literals(node: ast.expr | None) -> Iterator[object]:
    if isinstance(node, ast.IfExp):
        yield from _literals(node.body)
        yield from _literals(node.orelse)
    elif isinstance(node, ast.Constant):
        yield node.value
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        yield from (-value for value in _literals(node.operand) if isinstance(value, int))


def fallback_priority(subject: Subject) -> Iterator[Finding]:
    yield from subject.syntax_errors
    constants: dict[tuple[Path, str], ast.expr] = {
        (path, last_name(target)): node.value
        for path, tree in subject.code.items()
        if isinstance(tree, ast.Module)
        for node in tree.body
        if isinstance(node, ast.Assign)
        for target in node.targets
    }
    for path, node in subject.nodes:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            if "FALLBACK_PRIORITY" not in map(last_name, targets):
                continue
            given, band, why = node.value, LOW_BAND, "is outside the low band"
        elif isinstance(node, ast.Call) and last_name(node.func) in _PRIORITY_CALLS:
            given = _argument(node, *_PRIORITY_CALLS[last_name(node.func)])
            band, why = _ASKED, "is never asked by OVOS"
        else:
            continue
        if isinstance(given, ast.Name):
            given = constants.get((path, given.id))
        for value in _literals(given):
            if not (isinstance(value, int | float) and band[0] <= value <= band[-1]):
                message = f"fallback priority {value!r} {why}: write {band[0]} to {band[-1]}"
                yield subject.finding("fallback-priority", path, node.lineno, message)


def named_resources(subject: Subject) -> Iterator[Finding]:
    present = {name for language in subject.languages.values() for name in language.by_name}
    baseline = subject.baseline
    # A skill's own speak_dialog may add values to every call.
    own_speak_dialog = any(
        isinstance(node, ast.FunctionDef) and node.name == "speak_dialog"
        for _, node in subject.nodes
    )
    for path, node in subject.nodes:
        if not isinstance(node, ast.Call) or (call := last_name(node.func)) not in _RESOURCE_CALLS:
            continue
        receiver = last_name(node.func.value) if isinstance(node.func, ast.Attribute) else ""
        if call in _ONLY_ON_THE_SKILL and receiver not in ("self", "skill"):
            continue
        position, keyword, suffix = _RESOURCE_CALLS[call]
        for name in _literals(_argument(node, position, keyword)):
            if not isinstance(name, str):
                continue
            if suffix == ".intent":
                file = name.removesuffix(suffix) + suffix
            elif _DIALOG_NAME.fullmatch(name):
                file = name + suffix
            else:
                continue
            if file not in present:
                message = f"{call} names {name!r}, but no locale has {file}: "
                message += _remedy(file, suffix, present)
                yield subject.finding("missing-resource", path, node.lineno, message)
            elif baseline and file not in baseline.by_name:
                message = f"{call} names {name!r}, which {baseline.name} lacks: add {file} there"
                yield subject.finding("missing-resource", path, node.lineno, message, "warning")
            elif baseline and call == "speak_dialog" and not own_speak_dialog:
                for value in _values_not_given(node, baseline.by_name[file]):
                    message = f"{file} uses {{{value}}}, so OVOS raises: pass {value!r} in the data"
                    yield subject.finding("unknown-placeholder", path, node.lineno, message)


def _values_not_given(call: ast.Call, dialogs: list[Resource]) -> list[str]:
    """The placeholders that a call certainly leaves unfilled."""
    data = _argument(call, 1, "data") or ast.Dict([], [])
    if not isinstance(data, ast.Dict) or any(keyword.arg is None for keyword in call.keywords):
        return []
    given = [key.value for key in data.keys if isinstance(key, ast.Constant)]
    if len(given) < len(data.keys):
        return []
    marks = {mark for dialog in dialogs for mark in dialog.placeholders}
    return sorted(mark[1:-1] for mark in marks if mark[0] == "{" and mark[1:-1] not in given)


def _remedy(file: str, suffix: str, present: set[str]) -> str:
    stems = sorted(name.removesuffix(suffix) for name in present if name.endswith(suffix))
    wanted = file.removesuffix(suffix).removesuffix(suffix)
    for stem in get_close_matches(wanted, stems, n=1, cutoff=0.8):
        return f"add the file, or write {stem + suffix if suffix == '.intent' else stem!r}"
    return "add the file"
