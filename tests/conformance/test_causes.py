"""`gaps`, the page of gaps, and the places that they name."""

import importlib
import json
import subprocess
import sys

import pytest

from thalovant_conformance import probes
from thalovant_conformance.judging import catalogue
from thalovant_conformance.judging.causes import by_harm
from thalovant_conformance.judging.ledger import Ledgers
from thalovant_conformance.judging.verdict import Gap
from thalovant_conformance.report.places import Place

SOURCE = """\
raise SystemExit("a listing must not import the stack")
LIMIT: int = 3


class Stop:
    @staticmethod
    def match(): ...

    if LIMIT:
        async def __poll(self): ...


def match(): ...
"""
PLACE = "tiny_core/stop.py::Stop.match"
ADDRESS = "https://github.com/OpenVoiceOS/ovos-core/blob/3.1a1/tiny_core/stop.py"
MOST_HARMFUL_FIRST = ["Lost.", "Two musts.", "One of each.", "One must.", "Wording.", "Bare."]


def entry(reason, clauses, impact="", component="ovos-core", more=""):
    ids = json.dumps([f"A-1/{clause}" for clause in clauses.split()])
    labels = f'impact = "{impact}"\n' * bool(impact)
    head = f'[[gap]]\ncomponent = "{component}"\nreason = "{reason}"\n'
    return f"{head}clauses = {ids}\n{labels}{more}\n"


LEDGER = (
    'schema = 2\n[stack]\npresent = ["ovos-core"]\nmodel_labelled = true\n'
    'versions = { ovos-core = "3.1a1", ovos-audio = "2.0" }\n'
    + entry("Bare.", "1/alfa 1/bravo 1/charlie")
    + entry("Wording.", "1/alfa 1/bravo 1/charlie", "letter", "ovos_Gui")
    + entry("One must.", "1/delta", "author")
    + entry("One of each.", "1/golf 3/advised", "author")
    + entry("Two musts.", "1/india", "author", more='cases = ["x"]')
    + entry("Two musts.", "1/kilo", "author")
    + entry("Lost.", "1/echo", "user", more=f'effect = "Silence."\nwhere = ["{PLACE}"]')
)


@pytest.fixture
def install(project, monkeypatch):
    """Puts a small ovos-core ahead of the real one."""
    project.write("gaps/base.toml", LEDGER)

    def install(version="3.1a1", source=SOURCE, editable=False):
        project.write("site/tiny_core/__init__.py", "raise SystemExit")
        project.write("site/tiny_core/stop.py", source)
        info = f"site/ovos_core-{version}.dist-info"
        project.write(f"{info}/METADATA", f"Name: ovos-core\nVersion: {version}\n")
        if editable:
            project.write(f"{info}/direct_url.json", '{"dir_info": {"editable": true}}')
        monkeypatch.setattr(sys, "path", [str(project.root / "site"), *sys.path])
        monkeypatch.setattr(probes, "installed", lambda: {"ovos-core": version})
        importlib.invalidate_caches()

    return install


def order_in(text):
    return sorted((reason for reason in MOST_HARMFUL_FIRST if reason in text), key=text.index)


def test_causes_come_most_harmful_first_with_their_line_and_link(project, install):
    install()

    done = project.cli("gaps")

    assert done.code == 0
    assert order_in(done.out) == MOST_HARMFUL_FIRST
    assert done.out.startswith(
        "Stack: base. Ledger: gaps/base.toml.\n"
        "Causes: 6. Clauses that they fail: 9.\n"
        "Places and impacts are model-labelled.\n\n"
        "A user would notice (1)\n\n"
        "  1. ovos-core: Silence.\n"
        "     Lost.\n"
        "     tiny_core/stop.py:7 Stop.match\n"
        f"       {ADDRESS}#L7\n"
        "     - A-1/1/echo\n\n"
        "A skill author would notice (3)\n\n"
        "  2. ovos-core: Two musts.\n"
        "     - A-1/1/india [x]\n"
        "     - A-1/1/kilo\n"
    )
    assert "Impact not labelled (1)" in done.out
    assert "     - A-1/3/advised (SHOULD)\n" in done.out


@pytest.mark.parametrize(
    ("installed", "line"),
    [
        ({"version": "3.2a1"}, "tiny_core/stop.py:7 Stop.match (line of the installed copy)"),
        ({"editable": True}, "tiny_core/stop.py:7 Stop.match (line of the installed copy)"),
        ({"source": "def match(): ..."}, "stop.py Stop.match (not in the installed 3.1a1)"),
        ({"source": "def ("}, "stop.py Stop.match (not in the installed 3.1a1)"),
    ],
)
def test_a_link_has_no_line_from_other_source(project, install, installed, line):
    install(**installed)

    out = project.cli("gaps").out

    assert f"{line}\n       {ADDRESS}\n" in out
    assert ("here ovos-core is 3.2a1, not 3.1a1" in out) == ("version" in installed)


def test_gaps_needs_no_stack_installed(project, monkeypatch):
    project.write("gaps/base.toml", LEDGER)
    monkeypatch.setattr(probes, "installed", dict)

    out = project.cli("gaps").out

    assert "here ovos-core is not installed" in out
    assert f"     tiny_core/stop.py Stop.match\n       {ADDRESS}\n" in out


def test_components_and_a_limit_narrow_the_list(project, install):
    install()

    assert order_in(project.cli("gaps", "--component", "OVOS-gui").out) == ["Wording."]
    assert project.cli("gaps", "--component", "ovos-audio").out.endswith("No known gap.\n")
    misspelt = project.cli("gaps", "--component", "ovos-cor")
    assert (misspelt.code, misspelt.out) == (2, "")
    assert "the nearest is 'ovos-core'" in misspelt.err
    top = project.cli("gaps", "--limit", 2).out
    assert (order_in(top), top.splitlines()[-1]) == (MOST_HARMFUL_FIRST[:2], "and 4 more.")


def test_a_users_ledger_is_not_called_model_labelled(project):
    old = project.cli("gaps", "--gaps", project.ledger("alfa", ("bravo", ["x"])))
    own = project.write("own.toml", "schema = 2\n" + entry("Mine.", "1/alfa", "user"))

    assert "  2. ovos-core: No bravo.\n     - A-1/1/bravo [x]\n" in old.out
    assert "model" not in (old.out + project.cli("gaps", "--gaps", own).out).replace(
        str(project.root), ""
    )


def test_a_stack_without_labels_points_to_one_with_them(project, install):
    project.ledger("alfa", name="gaps/aged.toml")

    assert project.cli("gaps", "--stack", "aged").out.endswith("`--stack base` has them.\n")
    assert "has them" not in project.cli("gaps", "--stack", "base").out


def test_the_page_has_the_same_order_and_no_line(project, install):
    install()
    ledgers = Ledgers(project.root / "gaps", catalogue.load(project.root / "clauses").clauses)
    slugs = ["alfa", "bravo", "charlie", "delta", "echo", "golf", "india[x]", "kilo"]
    run = project.report(dict.fromkeys(slugs, "failed"), ledgers.known("base").gaps)

    project.cli("report", run, "--markdown-dir", project.root)

    page = (project.root / "gaps.md").read_text()
    # Its SHOULD clause did not fail in this run, which leaves "One of each." level with the next.
    assert order_in(page) == [
        "Lost.",
        "Two musts.",
        "One must.",
        "One of each.",
        "Wording.",
        "Bare.",
    ]
    assert "model-labelled.\n\n### A user would notice (1)\n" in page
    assert f"| Silence. | Lost. | [tiny_core/stop.py Stop.match]({ADDRESS}) |" in page
    assert "| Two musts. | **A-1** 1/india (for x). **A-1** 1/kilo |" in page


@pytest.mark.parametrize(
    ("cases", "joined"), [(["y", "x"], ("x", "y")), (["x", ""], ()), (["", "x"], ())]
)
def test_every_case_outweighs_some(cases, joined):
    gaps = [Gap("ovos-core", "Why.", ("A",), tuple(case)) for case in cases]

    assert [cause.clauses for cause in by_harm(gaps, {"A": "MUST"})] == [{"A": joined}]


def test_a_place_is_found_by_its_whole_name(install):
    install()

    def place(text):
        return Place.parse("ovos-core", text)

    names = ["LIMIT", "Stop", "Stop.match", "Stop.__poll", "match", "__poll", "Stop.LIMIT"]
    lines = [place(f"tiny_core/stop.py::{name}").line() for name in names]
    assert lines == [2, 5, 7, 10, 13, None, None]
    assert place("tiny_core/stop.py").exists()
    assert not any(place(t).exists() for t in ("tiny_core/go.py", "nil/a.py::b", "__main__/a.py"))


def test_no_link_is_made_up():
    known, other = (Place.parse(name, PLACE) for name in ("OVOS_core", "my-engine"))

    assert known.url("3.1a1") == ADDRESS
    assert {other.url("1.0"), *map(known.url, ["", "3.1.dev2", "3.1+mine", "3.*", "1) x"])} == {""}


def test_the_list_needs_no_pytest():
    script = (
        "import sys; sys.modules['pytest'] = None\n"
        "from thalovant_conformance.cli import main\n"
        "sys.exit(main(['gaps', '--stack', 'alpha', '--limit', '1']))"
    )

    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (0, "")
    assert "A user would notice" in done.stdout
