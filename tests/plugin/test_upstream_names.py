"""Each private name and local variable of upstream that the rig relies on is still there."""

import ast
import atexit
import functools
import importlib
import inspect
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pytest_thalovant import rig
from pytest_thalovant._options import Options
from pytest_thalovant._voice.boot import open_voice

CORE = "ovos_core.intent_services.service"
SKILL = "ovos_workshop.skills.ovos"
MANAGER = "ovos_core.skill_manager"
DATE_PARSER = "ovos-date-parser>=0.35.7a1"
PADACIOSO = "padacioso>=2.4.4a1"
CORE_1_STAGES = (
    "_adapt_service _common_qa _converse _fallback _ocp _padacioso_service _padatious_service "
    "_persona _stop"
)
#: A module, the versions that it holds for, and its names. `f:x` is the variable x of function f.
RELIED_ON = [
    (CORE, "ovos-core>=3.7.5a1", "_dispatch_match"),
    (CORE, "ovos-core==2.1.*", "_emit_match_message"),
    (CORE, "ovos-core>=2", "_handle_transformers"),
    ("ovos_core.intent_services", "ovos-core<2", f"_emit_match_message {CORE_1_STAGES}"),
    ("ovos_plugin_manager.utils", None, "_iter_entrypoints"),
    ("ovos_utils.log", None, "_get_real_logger"),
    ("ovos_utils.log", "ovos-utils>=0.15.6a1", "is_enabled_for"),
    ("ovos_utils.events", None, "wrapper wrapper:message"),
    ("ovos_config.config", None, "__patch _callbacks"),
    ("ovos_config.config", "ovos-config<2", "_old_user"),
    ("ovos_config.locale", "ovos-config<2", "_lang"),
    ("ovos_spec_tools.session", "ovos-spec-tools>=1.16.0a1", "_extras"),
    ("ovos_padatious.opm", "ovos-padatious>=2.2.8a1", "_spawn_background_trainer _train_sync"),
    ("ovos_spec_tools.expansion", None, "_expand"),
    ("padacioso", PADACIOSO, "_sample_within_budget _normalize _patch_nongreedy _get_fuzzed"),
    ("padacioso", PADACIOSO, "_cased_matchers _uncased_matchers _regex_penalty _cache_dirty"),
    ("padacioso", PADACIOSO, "_literal_words _match _rebuild_cache"),
    ("ovos_spec_tools.message", "ovos-spec-tools>=1.16.0a1", "_to_jsonable"),
    ("padacioso.opm", PADACIOSO, "_valid_samples"),
    ("ovos_padatious.opm", "ovos-padatious>=2.2.8a1", "_warm_prefilters"),
    ("ovos_padatious.training_manager", "ovos-padatious>=2.2.8a1", "_train_and_save"),
    ("ovos_padatious.padaos", "ovos-padatious>=2.2.8a1", "_plain_words _create_regex"),
    ("ovos_workshop.skill_launcher", None, "_create_skill_instance"),
    ("ovos_workshop.skills.converse", "ovos-workshop>=7", "_handle_converse_request"),
    ("ovos_workshop.skills.fallback", None, "fallback_config"),
    ("ovos_workshop.skills.fallback", None, "_handle_fallback_request"),
    (SKILL, "ovos-workshop<4", "_handle_converse_request"),
    (SKILL, None, "__handle_question_query _handle_session_stop speak_dialog:key"),
    (SKILL, None, "__handle_question_query:answer __handle_question_query:confidence"),
    (SKILL, None, "__responses __validated_responses"),
    (SKILL, None, "__get_response:self __get_response:session"),
    (SKILL, None, "_wait_response:self _wait_response:session"),
    (SKILL, None, "register_intent_file:self find_resource"),
    (SKILL, "ovos-workshop>=9.8.20a1", "_get_selection_engine _get_yesno_engine"),
    ("ovos_workshop.intents", "ovos-workshop>=9.8.20a1", "_AdaptIntentApi _flush_legacy_vocab"),
    ("ovos_workshop.resource_files", None, "_locate"),
    ("ovos_utils.parse", None, "_validate_matching_strategy"),
    ("ovos_utils.sound", None, "_find_player"),
    (MANAGER, None, "_connected_event _network_event"),
    (MANAGER, "ovos-core>=3.7.5a1", "_declared_skill_versions _use_deferred_loading"),
    ("asyncio.base_events", None, "_scheduled run_forever:self"),
    ("asyncio.events", None, "_callback"),
    ("asyncio.futures", None, "_log_traceback"),
    ("multiprocessing.pool", None, "_error_callback _value"),
    ("threading", None, "_register_atexit _target"),
    ("ovos_config.locale", "ovos-config<2", "_default_tz"),
    ("ovos_classifiers.utils.time", "ovos-classifiers", "__default_tz"),
    ("lingua_franca.time", "ovos-lingua-franca", "__default_tz"),
    ("tzlocal.unix", "tzlocal", "_cache_tz _cache_tz_name"),
    ("ovos_media_classifier.keyword", "ovos-media-classifier>=0.2.1a2", "_VocMatcher _fold"),
    ("ovos_date_parser.holidays", DATE_PARSER, "_names_a_holiday _loosen _holiday_phrases"),
    ("pyee.base", None, "_emit_run"),
    ("threading", None, "_waiters _is_owned _release_save _acquire_restore _at_fork_reinit"),
    ("concurrent.futures.process", None, "_threads_wakeups"),
    ("concurrent.futures.thread", None, "_max_workers _threads_queues"),
]


@functools.cache
def defined_in(module):
    names = set()
    for node in ast.walk(ast.parse(inspect.getsource(importlib.import_module(module)))):
        if isinstance(node, ast.FunctionDef):
            names |= {node.name, *(f"{node.name}:{name}" for name in assigned_in(node))}
        elif isinstance(node, ast.ClassDef):
            names.add(node.name)
        names |= assigned_in(node) if isinstance(node, ast.Module) else set()
    return names


def assigned_in(scope):
    names = set()
    for node in ast.walk(scope):
        if isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            names.add(getattr(node, "id", None) or getattr(node, "attr", None))
    return names


@pytest.mark.parametrize(
    ("module", "name"),
    [
        pytest.param(module, name, marks=[pytest.mark.ovos_requires(versions)] if versions else [])
        for module, versions, names in RELIED_ON
        for name in names.split()
    ],
)
def test_upstream_still_has(module, name):
    assert name in defined_in(module), f"{module} has no {name} now: mend rig/upstream"


def test_python_still_runs_its_exit_functions_on_request():
    assert callable(atexit._run_exitfuncs)


def private_names_in(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) != "self":
            yield node.attr
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value.rpartition(".")[2]


def test_every_private_name_that_the_plugin_uses_is_listed():
    files = list(Path(rig.__file__).parent.parent.rglob("*.py"))
    ours = {
        name
        for file in files
        for name in re.findall(r"(?:def |self\.|import )(_\w+)", file.read_text(encoding="utf-8"))
    }
    listed = {name.partition(":")[0] for _, _, names in RELIED_ON for name in names.split()}
    documented = {
        "_asdict",
        "_fields",
        "_replace",
        "_getframe",
        "__animations",
        "__from",
        "__idle",
        "_exit",
        "_run_exitfuncs",
    }
    parts_of_names = {
        "_early",
        "_pydevd_bundle",
        "_errors",
        "_members",
        "_own_lang",
        "_parser",
        "_plugins",
        "_quiet",
        "_time",
        "_topic_hints",
        "_transformers",
        "_utterances",
    }
    used = {
        re.sub(r"^_[A-Z]\w+?(?=__)", "", name)
        for file in files
        for name in private_names_in(file)
        if re.fullmatch(r"_\w*[a-z]", name)
    }
    assert used - ours - listed - documented - parts_of_names == set()


def test_a_voice_undoes_its_patches():
    from ovos_bus_client.session import SessionManager
    from ovos_plugin_manager import utils
    from ovos_utils.dialog import MustacheDialogRenderer
    from ovos_utils.log import LOG

    patched = [time, threading, threading.Thread, threading.Condition, ThreadPoolExecutor]
    patched += [SessionManager, utils, MustacheDialogRenderer, LOG]

    def functions():
        members = ((owner, *member) for owner in patched for member in vars(owner).items())
        return {(o, n): f for o, n, f in members if callable(f) or isinstance(f, classmethod)}

    before = functions()
    with open_voice(Options(skills=[], pipeline=["padacioso"])):
        during = functions()
    assert {owner for owner, name in before if before[owner, name] is not during[owner, name]} == {
        *patched
    }
    assert functions() == before


def test_opening_the_rigs_door_imports_no_ovos(pytester):
    # Importing OVOS writes to the user's home, and the conformance command opens this door.
    code = "import sys, pytest_thalovant.rig; print([m for m in sys.modules if m[:5] == 'ovos_'])"
    assert pytester.runpython_c(code).outlines == ["[]"]
