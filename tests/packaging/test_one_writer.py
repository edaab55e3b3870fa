"""Users' files are written by `_tools/atomic.py` alone."""

import ast
import re
from fnmatch import fnmatch
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FOLDERS = ("thalovant_skillkit", "pytest_thalovant", "conformance/thalovant_conformance", "scripts")
#: The other code that writes, and why none of it can damage a user's file.
NOT_USERS_FILES = {
    "*/_tools/atomic.py": "the writer itself",
    "*/_testing/upstream.py": "settings in a test's private home",
    "*/_voice/trained_models.py": "padatious's folder in a test's private home",
    "*/pytest_thalovant/_engine_cache.py": "our cache, by renaming whole files",
    "*/_trial/environments.py": "our cache of environments, and the trial's scratch folder",
    "*/_trial/pytest_runs.py": "the trial's scratch folder",
    "*/_trial/target.py": "a scratch copy of the checkout",
    "*/pytest_thalovant/_relay.py": "the trial's scratch folder",
    "*/live/journal.py": "the run's scratch folder",
    "*/_device/launcher.py": "the device's scratch folder",
    "*/pytest_thalovant/_home.py": "the run's private home",
    "*/rig/upstream/trainers.py": "a pipe",
    "*/rig/processes.py": "a process's throwaway home",
    "*/thalovant_conformance/drivers/*": "a test's own folder",
    "*/thalovant_conformance/suites/*": "a test's own folder",
    "*/mutate/source/recording.py": "the draw's scratch folder",
    "*/mutate/source/upstream_copy.py": "a scratch copy of upstream",
    "*/running/runner.py": "the run's scratch folder",
    "*/running/sandbox.py": "the run's scratch folder",
    "*/m2v_model.py": "our cache, by renaming whole files",
}
METHODS = {"write_text", "write_bytes", "rename", "truncate", "save_pretrained"}
FUNCTIONS = re.compile(r"os\.(replace|renames)|shutil\.(copy\w*|move)")


def writes(call):
    name = ast.unparse(call.func)
    owner, _, method = name.rpartition(".")
    if method in ("open", "fdopen"):
        arguments = [ast.unparse(argument) for argument in call.args + call.keywords]
        mode = r"(mode=)?'[rbt]*[wax+][bt+]*'|.*O_(CREAT|TRUNC).*"
        return any(re.fullmatch(mode, argument) for argument in arguments)
    if owner in ("", "atomic", "text_files"):
        return False
    # A string's `replace` takes two arguments, and a date's takes keywords.
    renames = method == "replace" and len(call.args) == 1 and not call.keywords
    return (
        method in METHODS or bool(FUNCTIONS.fullmatch(name)) or (renames and owner != "dataclasses")
    )


def writing_lines(source):
    calls = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
    return [call.lineno for call in calls if writes(call)]


@pytest.mark.parametrize(
    "code",
    ["p.write_text(t)", "open(p, 'w')", "p.open(mode='ab')", "a.replace(b)", "shutil.move(a, b)"],
)
def test_each_way_of_writing_is_seen(code):
    assert writing_lines(
        f"open(p, 'rb'); s.replace('a', 'b'); atomic.write_text(p, t)\n{code}"
    ) == [2]


def test_no_other_code_writes():
    found = [
        f"{path.relative_to(ROOT)}:{line}"
        for folder in FOLDERS
        for path in (ROOT / folder).rglob("*.py")
        if not any(fnmatch(path.as_posix(), pattern) for pattern in NOT_USERS_FILES)
        for line in writing_lines(path.read_text(encoding="utf-8"))
    ]
    assert not found, "use _tools/atomic.py, or say in NOT_USERS_FILES why these are safe"
