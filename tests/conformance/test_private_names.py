"""Each private name of upstream that the package relies on is still there, and is in `patches`."""

import ast
import importlib
import inspect
import re
from pathlib import Path

import pytest

from thalovant_conformance import ROOT, patches

# Name: the module and class that define it.
PRIVATE_NAMES = {
    "_cache": "logging:Logger",
    "_caches": "ovos_plugin_manager.templates.tts:TTSContext",
    "_executor": "ovos_padatious.intent_manager:IntentManager",
    "_fixtureinfo": "pytest:Function",
    "_get_real_logger": "ovos_utils.log:LOG",
    "_lang_resources": "ovos_workshop.skills.ovos:OVOSSkill",
    "_pytest": "_pytest.runner:runtestprotocol",
    "_setupstate": "pytest:Session",
    "_vocab": "palavreado.opm:PalavreadoPipeline",
}
PRIVATE = re.compile(r"_[A-Za-z]\w*(?<!__)")
TAKES_NAMES = {"getattr", "hasattr", "setattr", "delattr", "patch", "object", "multiple"}


def names_used(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            yield node.attr
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module or "").split(".")
        elif isinstance(node, ast.alias):
            yield from node.name.split(".")
        elif isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] in TAKES_NAMES:
            yield from (keyword.arg or "" for keyword in node.keywords)
            for argument in node.args[:2]:
                if isinstance(argument, ast.Constant):
                    yield from str(argument.value).split(".")


def names_defined(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            yield re.sub(r"^(self|cls)\.", "", ast.unparse(node))


def parsed(path):
    return ast.parse(path.read_text(encoding="utf-8"))


@pytest.mark.parametrize(("name", "home"), PRIVATE_NAMES.items())
def test_upstream_still_has_the_private_name(isolated_xdg, name, home):
    module, _, member = home.partition(":")
    owner = getattr(importlib.import_module(module), member)

    defined = {*names_defined(ast.parse(inspect.getsource(owner))), *module.split(".")}

    assert name in defined, f"{home} no longer defines {name}, which patches.py relies on"


def test_the_list_is_complete_and_only_patches_uses_it():
    trees = {
        path: parsed(path)
        for path in ROOT.rglob("*.py")
        if {"suites", "guest"}.isdisjoint(path.relative_to(ROOT).parts)
    }
    # These two are public in spite of their spelling.
    # `_tools` and `_trial` are the library's own folders.
    ours = {"_asdict", "_exit", "_tools", "_trial"}.union(*map(names_defined, trees.values()))

    foreign = {
        path: names
        for path, tree in trees.items()
        if (names := set(filter(PRIVATE.fullmatch, names_used(tree))) - ours)
    }

    assert foreign == {Path(patches.__file__).resolve(): set(PRIVATE_NAMES)}


def test_no_patch_creates_what_upstream_lacks():
    nodes = ast.walk(parsed(Path(patches.__file__)))

    assert "create" not in {node.arg for node in nodes if isinstance(node, ast.keyword)}
