"""`mutate --source`, on a copy of the package whose one suite judges a toy upstream."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import libcst as cst
import libcst.matchers as matchers
import pytest
from mutmut.mutation.mutators import mutation_operators

import thalovant_conformance
from thalovant_conformance import cli
from thalovant_conformance.judging import catalogue
from thalovant_conformance.judging.verdict import Result
from thalovant_conformance.mutate.source import readings
from thalovant_conformance.mutate.source.command import _given
from thalovant_conformance.mutate.source.mutants import draw
from thalovant_conformance.mutate.source.operators import mutants_of
from thalovant_conformance.mutate.source.reach import MappedTest

UPSTREAM = """\
LIMIT = 3


def _first():
    return 10


FIRST = _first()
_ = 1 / (LIMIT - 4)


class Stack:
    @property
    def size(self):
        return 7


def is_full(count):
    return count == LIMIT


def unchecked():
    return 20


def unreached():
    return 30


def is_ready():
    return True


def spin(flag):
    while not flag:
        pass


def moody():
    return 40


def advised():
    return 50
"""

SUITE = """
import os
import pytest
from toy import core

clause = pytest.mark.clause

@clause("STOP-1/4.1/ping-emitted")
def test_size():
    assert core.Stack().size == 7

@clause("STOP-1/4.1/ping-emitted")
def test_full():
    assert core.is_full(3)

@clause("STOP-1/4.1/ping-emitted")
def test_first():
    assert core.FIRST == core._first() == 10

@clause("STOP-1/4.1/ping-emitted")
def test_unchecked():
    core.unchecked()

@clause("STOP-1/4.1/ping-emitted")
def test_spin():
    core.spin(True)

@clause("STOP-1/4.1/one-target-per-utterance")
def test_fails_after_the_map():
    core.moody()
    assert "THALOVANT_MUTATE_SOCKET" not in os.environ

@clause("SESSION-1/3.5/origin-sets-location")
def test_a_should():
    assert core.advised() == 50

@clause("STOP-1/9/only-two-intent-names")
def test_red_anyway():
    assert core.unchecked() == 0
"""


def mutant(place, replacement):
    (found,) = (
        each
        for each in mutants_of("toy/core.py", UPSTREAM)
        if each.name == place and each.replacement.strip() == replacement
    )
    return found.id


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    package = folder / "thalovant_conformance"
    source = Path(thalovant_conformance.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("suites", "gaps"))
    (package / "suites").mkdir()
    (package / "suites" / "test_toy.py").write_text(SUITE)
    (folder / "toy").mkdir()
    (folder / "toy" / "__init__.py").touch()
    (folder / "toy" / "core.py").write_text(UPSTREAM)
    read = f"{mutant('size', '8')}\tmust\t-\n{mutant('unreached', '31')}\toutside\t-\n"
    (package / "mutate" / "source" / "readings.tsv").write_text(read)
    return folder


def mutate(folder, *mutants, flags=()):
    command = ["mutate", "--source", "--file", "toy/*.py", "--keep", "kept", "-v", *flags]
    return subprocess.run(
        [sys.executable, "-m", "thalovant_conformance", *command]
        + [f"--mutant={name}" for name in mutants],
        env={**os.environ, "PYTHONPATH": str(folder)},
        cwd=folder,
        capture_output=True,
        text=True,
    )


def verdicts(done):
    found = re.findall(
        r"^(?:caught  |survived) (\S+): (.*?)(?: fails .*)?$", done.stdout, re.MULTILINE
    )
    return {name: verdict.removeprefix("test_toy.py::") for name, verdict in found}


def test_a_mutant_is_caught_only_if_it_turns_a_must_red(folder):
    expected = {
        mutant("size", "8"): "test_size",
        mutant("_first", "11"): "test_first",
        mutant("LIMIT", "4"): "(import)",
        mutant("FIRST", "FIRST = None"): "test_first",
        mutant("spin", "flag"): "test_spin",
        mutant("unchecked", "21"): "1 of the 1 tests that reach it",
        mutant("unreached", "31"): "no test reaches it",
        mutant("moody", "41"): "1 of the 1 tests that reach it",
        mutant("advised", "51"): "no test reaches it",
    }

    done = mutate(folder, *expected)

    assert verdicts(done) == expected, done.stderr
    assert "so it catches none: STOP-1/9/only-two-intent-names" in done.stdout
    assert "so it was left out: test_toy.py::test_fails_after_the_map" in done.stdout
    assert "test_size fails STOP-1/4.1/ping-emitted" in done.stdout
    assert "  5 break a MUST: 5 (100.0%) caught." in done.stdout
    assert done.returncode == 1
    assert (folder / "toy" / "core.py").read_text() == UPSTREAM


def test_a_swap_and_an_import_agree_and_the_figure_counts_musts_alone(folder):
    mutants = [mutant("size", "8"), mutant("unreached", "31")]

    swapped, imported = mutate(folder, *mutants), mutate(folder, *mutants, flags=["--afresh"])

    assert verdicts(swapped) == verdicts(imported), imported.stderr
    assert "Mapping" not in imported.stdout
    assert imported.stdout.splitlines()[-3:] == [
        "2 mutants: 1 (50.0%) caught.",
        "  1 break a MUST: 1 (100.0%) caught.",
        "  1 are outside every MUST: 0 (0.0%) caught.",
    ]
    assert imported.returncode == 0


def test_a_kept_survivor_meets_a_new_test(folder):
    survivor = mutant("is_ready", "False")
    assert verdicts(mutate(folder, survivor)) == {survivor: "no test reaches it"}
    added = folder / "thalovant_conformance" / "suites" / "test_added.py"
    added.write_text(
        "import pytest\nfrom toy import core\n"
        "@pytest.mark.clause('STOP-1/4.1/ping-emitted')\n"
        "def test_ready():\n    assert core.is_ready()\n"
    )
    try:
        done = mutate(folder, survivor)
    finally:
        added.unlink()

    assert "Mapping the lines that 1 test files reach." in done.stdout
    assert verdicts(done) == {survivor: "test_added.py::test_ready"}


def test_a_survivor_meets_the_tests_of_the_clause_that_it_is_read_to_break():
    def mapped(name, clause):
        return MappedTest(Result(name, [clause]), 0, frozenset(), {})

    first, second, own = mapped("a", "X/1/a"), mapped("b", "X/1/a"), mapped("c", "X/1/c")

    assert _given([first, second, own], 1, readings.Reading("must", "X/1/c")) == [own, first]
    assert _given([first, second, own], 1, None) == [first]


AWKWARD = '''\
async def café(a, b=2, *rest):
    """Docs."""
    if (a  # why
            and not (b or a)) \\
            or a is not None:
        return dict(x=a,
                    y="é" + 'z', **rest)
    for each in a: b += each; continue
    return (lambda: -1) if a not in b else a.split(",", 1)
'''


def test_a_splice_gives_the_code_that_mutmut_would():
    module = cst.parse_module(AWKWARD)
    expected = [
        module.deep_replace(node, changed).code
        for node in matchers.findall(module, matchers.MatchIfTrue(lambda _: True))
        for kind, name, operator in mutation_operators
        if isinstance(node, kind) and name not in ("string.lower", "string.upper")
        for changed in operator(node)
    ]

    spliced = [each.applied_to(AWKWARD) for each in mutants_of("f.py", AWKWARD)]

    assert len(expected) > 20
    assert sorted(ast.dump(ast.parse(code)) for code in spliced) == sorted(
        ast.dump(ast.parse(code)) for code in expected
    )


def test_ids_are_distinct_and_outlast_edits_elsewhere():
    before = [each.id for each in mutants_of("f.py", UPSTREAM + AWKWARD)]
    after = [each.id for each in mutants_of("f.py", f"OTHER = 1\n{AWKWARD}{UPSTREAM}")]

    assert len(set(before)) == len(before)
    assert set(before) < set(after)


def test_a_draw_depends_on_its_seed_alone():
    population = mutants_of("f.py", UPSTREAM + AWKWARD)

    assert draw(population, 1, 5) == draw(population[::-1], 1, 9)[:5] != draw(population, 2, 5)


def test_each_reading_has_a_kind_and_a_must_names_its_clause():
    clauses = catalogue.load().clauses
    for name, reading in readings.load().items():
        assert reading.kind in readings.KINDS and reading.note, name
        if reading.kind == readings.BREAKS_A_MUST:
            assert clauses[reading.note].level == "MUST", name


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--draw", "5"], "--draw goes with --source"),
        (["--source", "--draw", "0"], "positive whole number"),
        (["--source", "--after", "600"], "as in 1:600"),
        (["--source", "--file", "../*.py"], "no installed package has a file"),
        (["--source", "--file", "ovos_core/version.py", "--mutant", "x"], "unknown mutant"),
    ],
)
def test_bad_usage_is_refused(words, said, capsys):
    try:
        code = cli.main(["mutate", *words])
    except SystemExit as stop:
        code = stop.code

    assert code == 2
    assert said in capsys.readouterr().err
