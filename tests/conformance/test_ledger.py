"""Reading and choosing ledgers, and `update-gaps`."""

import re

import pytest

from thalovant_conformance.judging import catalogue
from thalovant_conformance.judging.labels import Labels
from thalovant_conformance.judging.ledger import Ledgers
from thalovant_conformance.refusal import Refused
from thalovant_conformance.report import files

BASE = '[stack]\npresent = ["ovos-core"]\nversions = {ovos-core = "3.1a1", ovos_audio = ">=2"}'


def ledgers(project):
    return Ledgers(project.root / "gaps", catalogue.load(project.root / "clauses").clauses)


def entries(gaps):
    return [([clause.rpartition("/")[2] for clause in g.clauses], list(g.cases)) for g in gaps]


@pytest.fixture
def known(project):
    project.ledger("alfa", ("bravo", ["x", "y"]), name="gaps/base.toml", stack=BASE)
    child = '[stack]\nextends = "base"\npresent = ["hivemind-core"]\ndrop = ["A-1/1/alfa"]'
    project.ledger("charlie", name="gaps/hive.toml", stack=child)
    return ledgers(project)


def test_the_installed_versions_choose_the_ledger(known):
    base = known.choose({"ovos-core": "3.1a1"})
    hive = known.choose({"ovos-core": "3.1a1", "ovos-audio": "2.1a1", "hivemind-core": "5"})
    other = known.choose({"ovos-core": "3.1a1", "ovos-audio": "1.0"})

    assert (base.stack.name, hive.stack.name, other.stack.name) == ("base", "hive", "unknown")
    assert entries(hive.gaps) == [(["bravo"], ["x", "y"]), (["charlie"], [])]
    assert other.gaps == ()
    assert "nearest known stack is base (ovos-audio is 1.0, not >=2)" in other.hint
    assert known.choose({}, name="base").gaps == base.gaps


def test_own_files_add_up_and_replace_the_stacks_ledger(project, known):
    files = [project.ledger(slug, name=f"{slug}.toml") for slug in ("delta", "echo")]

    choice = known.choose({"ovos-core": "3.1a1"}, files)

    assert (choice.stack.name, entries(choice.gaps)) == ("base", [(["delta"], []), (["echo"], [])])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1/alfa", "1/alpha", "unknown clause 'A-1/1/alpha'; the nearest is 'A-1/1/alfa'"),
        ("1/alfa", "1/*", "unknown clause 'A-1/1/*'"),
        ('"No alfa."', '" "', "`reason` is blank"),
        ("reason", "reasons", "the nearest is 'reason'"),
        ('["A-1/1/alfa"]', '"A-1/1/alfa"', "`clauses` must be a list"),
        ("[[gap]]", "[[gap]]\ncases = []", "`cases` is empty"),
        ("[[gap]]", "[gap]", "two brackets"),
        ("schema = 1", "schema = 3", "newer than this release"),
        ("schema = 1", "", "starts with `schema = 2`"),
        ("[stack]", '[stack]\nextends = "bass"', "unknown stack 'bass'"),
        ("[stack]", '[stack]\nextends = "mine"', "leads back"),
        ("[stack]", '[stack]\nversions = {a = "new"}', "no version or specifier"),
    ],
)
def test_a_bad_ledger_is_refused_with_its_file(project, old, new, message):
    path = project.ledger("alfa", name="gaps/mine.toml", stack="[stack]")
    path.write_text(path.read_text().replace(old, new))

    with pytest.raises(Refused) as refusal:
        ledgers(project).read(path)

    assert str(refusal.value).startswith(str(path))
    assert message in str(refusal.value)


def test_a_ledger_saved_on_windows_reads_the_same(project):
    path = project.ledger("alfa")
    clean = ledgers(project).read(path).gaps
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))

    assert ledgers(project).read(path).gaps == clean


def test_update_gaps_drops_what_closed_and_drafts_what_is_new(project):
    path = project.ledger("alfa", "bravo", ("charlie", ["x", "y"]), "india", stack="# My note.")
    outcomes = {
        "alfa": "passed",
        "bravo": "failed",
        "charlie[x]": "passed",
        "charlie[y]": "failed",
        "delta": ("failed", "no pong from skill-3fa9c1d2\nmore"),
        "echo": ("failed", "no pong from skill-77b0e4aa"),
        "foxtrot[x-spec]": ("failed", "no intent"),
        "foxtrot[x-legacy]": ("failed", "no intent"),
        "foxtrot[y-spec]": "passed",
        "golf": "error",
        "india": "not-run",
    }
    run = project.report(outcomes, ledgers(project).read(path).gaps, ledgers=[path])

    assert "2 closed, 2 new" in project.cli("update-gaps", run).out

    gaps = ledgers(project).read(path, allow_blanks=True).gaps
    assert entries(gaps) == [
        (["bravo"], []),
        (["india"], []),
        (["charlie"], ["y"]),
        (["delta", "echo"], []),
        (["foxtrot"], ["x"]),
    ]
    assert [gap.reason for gap in gaps] == ["No bravo.", "No india.", "No charlie.", "", ""]
    text = path.read_text()
    assert "# My note." in text
    assert "# Seen: no intent" in text
    with pytest.raises(Refused, match="blank"):
        ledgers(project).read(path)
    assert "0 closed, 0 new" in project.cli("update-gaps", run).out
    assert path.read_text() == text


def test_update_gaps_starts_a_ledger_that_extends_the_known_one(project, known):
    outcomes = {"alfa": "passed", "bravo[x]": "passed", "bravo[y]": "failed", "echo": "failed"}
    run = project.report(outcomes, known.known("base").gaps, ledgers=["gaps/base.toml"])
    path = project.root / "branch.toml"

    project.cli("update-gaps", run, "--gaps", path)

    ledger = known.read(path, allow_blanks=True)
    assert entries(ledger.gaps) == [(["bravo"], ["y"]), (["echo"], [])]
    assert ledger.stack.present == ("ovos-core",)


def test_update_gaps_asks_for_a_file_when_the_run_had_no_ledger(project):
    run, path = project.report({"alfa": "failed"}), project.root / "new.toml"

    assert "--gaps FILE" in project.cli("update-gaps", run).err
    assert project.cli("update-gaps", run, "--gaps", path).code == 0
    assert entries(ledgers(project).read(path, allow_blanks=True).gaps) == [(["alfa"], [])]


LABELLED = """
schema = 2

[stack]
present = ["ovos-core"]
model_labelled = true

[[gap]]
component = "ovos-core"
reason = "One cause."
impact = "user"
effect = "Nothing is said."
where = ["ovos_core/stop.py::Stop.match", "ovos_core/locale"]
cases = ["x", "y"]
clauses = [
    "A-1/1/alfa",
    { id = "A-1/1/bravo", cases = ["p", "q"] },  # My note.
    "A-1/1/charlie",
    { id = "A-1/1/delta", cases = ["p"] },
]

[[gap]]
component = "ovos-core"
reason = "Not labelled."
clauses = ["A-1/1/echo"]
"""
LABELS = Labels(
    "user", "Nothing is said.", ("ovos_core/stop.py::Stop.match", "ovos_core/locale"), True
)
PARTLY_CLOSED = {
    **dict.fromkeys(["alfa[x]", "bravo[p]", "delta[p]"], "passed"),
    **dict.fromkeys(["alfa[y]", "bravo[q]", "charlie[x]", "charlie[y]", "echo"], "failed"),
}


def test_one_entry_may_give_each_clause_its_own_cases(project):
    gaps = ledgers(project).read(project.write("mine.toml", LABELLED)).gaps

    assert entries(gaps) == [
        (["alfa", "charlie"], ["x", "y"]),
        (["bravo"], ["p", "q"]),
        (["delta"], ["p"]),
        (["echo"], []),
    ]
    assert [gap.labels for gap in gaps] == [LABELS, LABELS, LABELS, Labels()]
    assert tuple(files.read_report(project.report({}, gaps)).gaps) == gaps


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"user"', '"high"', "`impact` is 'high', not one of user, author, letter"),
        ("::Stop.match", ":120", "with no line number"),
        ("ovos_core/locale", "ovos_core/../../secret.py", "as package/file.py::Class.method"),
        ("ovos_core/locale", "/etc/passwd", "as package/file.py::Class.method"),
        ('cases = ["p"]', "cases = []", "`cases` is empty"),
        ('cases = ["p"]', 'case = ["p"]', "the nearest is 'cases'"),
        ('id = "A-1/1/delta", ', "", "`id` is missing"),
        ("1/delta", "1/detla", "the nearest is 'A-1/1/delta'"),
        ("= true", '= "yes"', "`model_labelled` must be true or false"),
    ],
)
def test_bad_labels_and_cases_are_refused(project, old, new, message):
    path = project.write("mine.toml", LABELLED.replace(old, new))

    with pytest.raises(Refused, match=re.escape(message)):
        ledgers(project).read(path)


def test_update_gaps_narrows_a_labelled_entry_without_splitting_it(project):
    path = project.write("mine.toml", LABELLED)
    run = project.report(PARTLY_CLOSED, ledgers(project).read(path).gaps, ledgers=[path])

    assert "3 closed, 0 new" in project.cli("update-gaps", run).out

    first, second = ledgers(project).read(path).entries
    assert entries(first) == [(["alfa"], ["y"]), (["bravo"], ["q"]), (["charlie"], ["x", "y"])]
    assert {gap.labels for gap in first} == {LABELS}
    assert entries(second) == [(["echo"], [])]
    assert "# My note." in path.read_text()


def test_update_gaps_restates_an_inherited_gap_with_its_labels(project):
    project.write("gaps/base.toml", LABELLED)
    known, path = ledgers(project), project.root / "branch.toml"
    run = project.report(PARTLY_CLOSED, known.known("base").gaps, ledgers=["gaps/base.toml"])

    project.cli("update-gaps", run, "--gaps", path)

    own = known.read(path).own
    assert entries(own) == [(["alfa"], ["y"]), (["bravo"], ["q"])]
    assert {gap.labels for gap in own} == {LABELS}
