"""`run --component`: which suites it takes, and that the measured map keeps up with them."""

import ast
import json
import os
import re

import pytest
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from thalovant_conformance import ROOT, probes
from thalovant_conformance.judging import catalogue
from thalovant_conformance.judging.ledger import Ledgers, Stack
from thalovant_conformance.refusal import Refused
from thalovant_conformance.running import components, suite_files
from thalovant_conformance.running.sandbox import OPENED_SETTING

# pytest needs pluggy. Neither needs tomlkit.
USES = {"a_1": ["pytest"], "b_1": ["pluggy"], "c_1": ["tomlkit"]}
EVERY = None
CHILD = 'subprocess.run([sys.executable, "-c", "import tomlkit"])'
MAP = json.loads((ROOT / "measured" / "components-alpha.json").read_text())


@pytest.fixture
def measured(project):
    for suite in (*USES, "new_1"):
        project.suite('@clause("A-1/1/alfa")\ndef test_it(): pass', f"{suite}/test_it.py")
    points = {"pytest": ["console_scripts:py.test", "console_scripts:pytest"], "pluggy": []}
    project.suite(f'@clause("A-1/1/alfa")\ndef test_it(): {CHILD}', "c_1/test_it.py")
    digests = {name: suite_files.digest(project.root / "suites" / name) for name in USES}
    document = {"suites": USES, "digests": digests, "entry_points": points | {"tomlkit": []}}
    return project.write("measured/components-here.json", json.dumps(document))


@pytest.mark.parametrize(
    ("names", "moved", "suites"),
    [
        (["PyTest"], [], ["a_1", "new_1"]),
        (["pluggy", "tomlkit"], [], ["b_1", "c_1", "new_1"]),
        (["pytest"], ["pluggy"], ["a_1", "b_1", "new_1"]),
        (["pluggy"], ["pytest"], ["a_1", "b_1", "new_1"]),
        (["tomlkit"], ["pluggy"], ["c_1", "new_1"]),
        (["packaging"], [], EVERY),
    ],
)
def test_the_suites_that_a_package_concerns(project, measured, names, moved, suites):
    stack = Stack("here", versions=dict.fromkeys(moved, SpecifierSet("==0.0.1")))

    assert components.concern(names, stack, project.root).suites == suites


def test_m2v_is_not_judged_without_its_model(project, monkeypatch):
    monkeypatch.setattr(probes, "installed", lambda: {"ovos-m2v-pipeline": "1"})
    monkeypatch.setattr(probes, "missing", {probes.M2V_MODEL: "run `fetch-model`"}.get)

    with pytest.raises(Refused, match="fetch-model"):
        components.concern(["ovos_m2v_pipeline"], None, project.root)


def test_a_suite_that_changed_since_always_runs(project, measured):
    project.write("suites/c_1/helper.py", "import pytest")

    assert "c_1" in components.concern(["pytest"], Stack("here"), project.root).suites


def test_what_was_not_measured_concerns_every_suite(project, measured):
    assert components.concern(["pytest"], Stack("other"), project.root).suites is EVERY

    measured.write_text(measured.read_text().replace("py.test", "older"))

    assert "new entry point" in components.concern(["pytest"], Stack("here"), project.root).why


def test_a_run_takes_those_suites_and_can_note_what_its_children_open(
    project, measured, monkeypatch
):
    project.ledger(name="gaps/here.toml", stack='[stack]\npresent = ["pytest"]')
    notes = project.root / "opened"
    monkeypatch.setenv(OPENED_SETTING, str(notes))

    done = project.run("--gate", "--component", "tomlkit")

    ran = [name for name, test in done.report["tests"].items() if test["outcome"] == "passed"]
    assert (done.code, ran) == (0, ["c_1/test_it.py::test_it", "new_1/test_it.py::test_it"])
    assert "Running the 2 of 4 suites that use tomlkit" in done.out
    assert f"{os.sep}tomlkit{os.sep}" in notes.read_text()


def named_in(path):
    """What a file imports at its top or marks as needed, and likewise the drivers it imports."""
    source, names = path.read_text(), set()
    for arguments in re.findall(r"\bneeds\(([^()]*)\)", source):
        names.update(re.findall(r'"(?:module:)?([\w-]+)[."]', arguments))
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            names.update(alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = node.module or ""
            names.add(module.partition(".")[0])
            if "drivers.components" in module:
                for driver in (module.rpartition(".")[2], *(alias.name for alias in node.names)):
                    for file in (ROOT / "drivers" / "components").glob(f"{driver}.py"):
                        names |= named_in(file)
    return set(map(canonicalize_name, names))


def test_no_driver_has_come_to_use_a_package_that_the_map_lacks():
    unmapped = {}
    for suite, used in MAP["suites"].items():
        folder = ROOT / "suites" / suite
        if suite_files.digest(folder) == MAP["digests"][suite]:
            named = set().union(*map(named_in, folder.glob("*.py")))
            unmapped[suite] = (named & MAP["entry_points"].keys()) - set(used)

    assert unmapped, "every suite has changed: run `python scripts/run.py components`"
    assert not any(unmapped.values()), "run `python scripts/run.py components -- SUITE`"


def test_each_known_gap_is_in_a_suite_that_uses_the_package_it_blames():
    gaps = Ledgers(ROOT / "gaps", catalogue.load().clauses).known("alpha").gaps
    current = {s for s, d in MAP["digests"].items() if suite_files.digest(ROOT / "suites" / s) == d}
    blamed = {
        (gap.component, test.partition("/")[0])
        for gap in gaps
        for tests in gap.ways.values()
        for test in tests
        if not gap.cases or any(re.search(rf"[\[-]{re.escape(c)}[-\]]", test) for c in gap.cases)
    }

    checked = [(package, suite) for package, suite in blamed if suite in current]

    assert checked
    assert [(p, suite) for p, suite in checked if p not in MAP["suites"][suite]] == []
