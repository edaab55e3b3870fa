"""Each private or patched name that the library relies on is still where it looks for it."""

import ast
import concurrent.futures.thread
import importlib
import inspect
import re
import sys
from importlib.metadata import version
from pathlib import Path
from urllib.parse import SplitResult

import pytest
from packaging.requirements import Requirement

import thalovant_skillkit

LIBRARY = Path(thalovant_skillkit.__file__).parent
OWNERS = {"_runtime/upstream.py", "_testing/upstream.py", "_testing/paths.py"}

SKILL = "ovos_workshop.skills.ovos:OVOSSkill"
CONFIGURATION = "ovos_config:Configuration"
OLD_SCHEDULER = "ovos_bus_client.util.scheduler:EventScheduler"
# The name, its home, and the versions on which the library needs it (None for all).
OVOS_NAMES = [
    ("_fallback_handlers", "ovos_workshop.skills.fallback:FallbackSkill", None),
    ("_bus", SKILL, None),
    ("_shutdown_done", SKILL, "ovos-workshop>=9.8"),
    ("_settings_watchdog", SKILL, None),
    ("_startup", SKILL, None),
    ("__del__", SKILL, "ovos-workshop>=7"),
    ("settings_path", SKILL, None),
    ("default_shutdown", SKILL, None),
    ("expanduser", "ovos_workshop.filesystem", None),
    ("_loggers", "ovos_utils.log:LOG", None),
    ("base_path", "ovos_utils.log:LOG", None),
    ("xdg_configs", CONFIGURATION, None),
    ("assistant", CONFIGURATION, "ovos-config>=3.9.0a1"),
    ("remote", CONFIGURATION, "ovos-config<2"),
    ("_old_user", CONFIGURATION, "ovos-config<2"),
    ("USER_CONFIG", "ovos_config.locations", None),
    ("ASSISTANT_CONFIG", "ovos_config.locations", "ovos-config>=3.9.0a1"),
    ("WEB_CONFIG_CACHE", "ovos_config.locations", None),
    ("OLD_USER_CONFIG", "ovos_config.locations", None),
    ("_running", OLD_SCHEDULER, "ovos-bus-client<2"),
    ("schedule_file", OLD_SCHEDULER, "ovos-bus-client<2"),
    ("handle_end_of_test", "ovoscope:CaptureSession", None),
]
PYTHON_NAMES = {
    "_current_frames": sys,
    "_threads_queues": concurrent.futures.thread,
    "_replace": SplitResult,
}


@pytest.mark.parametrize(("name", "home", "versions"), OVOS_NAMES)
def test_ovos_still_has(name, home, versions, isolated_xdg):
    if versions:
        needed = Requirement(versions)
        if not needed.specifier.contains(version(needed.name), prereleases=True):
            pytest.skip(f"only needed on {versions}")
    module, _, class_name = home.partition(":")
    owner = importlib.import_module(module)
    owner = getattr(owner, class_name) if class_name else owner

    is_there = hasattr(owner, name) or re.search(rf"self\.{name}\b.* = ", inspect.getsource(owner))
    assert is_there, f"{home} no longer has {name}"


@pytest.mark.parametrize("name", PYTHON_NAMES)
def test_python_still_has(name):
    assert hasattr(PYTHON_NAMES[name], name)


def foreign_private_names():
    """Each private name that the library mentions and never defines, with the files that do."""
    defined, mentioned = set(), {}
    for path in LIBRARY.rglob("*.py"):
        file = path.relative_to(LIBRARY).as_posix()
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        pieces = {piece for n in nodes if isinstance(n, ast.JoinedStr) for piece in n.values}
        for node in set(nodes) - pieces:
            match node:
                # What an owner of patches assigns to is upstream's.
                case ast.Attribute(attr=name, ctx=ast.Store()) if file not in OWNERS:
                    defined.add(name)
                case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                    defined.add(name)
                case ast.Name(id=name, ctx=ast.Store()):
                    defined.add(name)
                case ast.Call(
                    func=ast.Attribute(value=ast.Attribute(attr="__dict__"), attr="setdefault"),
                    args=[ast.Constant(value=name), *_],
                ):
                    defined.add(name)
                case ast.Attribute(attr=name) | ast.Constant(value=str(name)):
                    mentioned.setdefault(name, set()).add(file)
                case ast.ImportFrom(module=module, level=0, names=aliases):
                    for alias in aliases if not module.startswith("thalovant_skillkit") else ():
                        for name in (*module.split("."), alias.name):
                            mentioned.setdefault(name, set()).add(file)
    private = {name for name in mentioned if re.fullmatch(r"_[A-Za-z]\w*", name)}
    return {name: mentioned[name] for name in private - defined}


def test_the_lists_are_complete_and_only_the_owners_use_them():
    found = foreign_private_names()
    listed = {name for name, _, _ in OVOS_NAMES if re.match("_[^_]", name)}

    assert found.keys() - PYTHON_NAMES.keys() == listed
    assert {name: found[name] - OWNERS for name in listed if found[name] - OWNERS} == {}


def test_no_patch_invents_its_target():
    assert [path for path in LIBRARY.rglob("*.py") if b"create=True" in path.read_bytes()] == []
