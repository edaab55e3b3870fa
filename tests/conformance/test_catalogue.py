import re
from collections import Counter

import pytest

from thalovant_conformance import ROOT, probes
from thalovant_conformance.judging import catalogue
from thalovant_conformance.judging.ledger import Ledgers
from thalovant_conformance.refusal import Refused
from thalovant_conformance.text_files import read_toml


def test_the_shipped_catalogue_is_whole():
    shipped = catalogue.load()

    assert sum(spec.kind != "behaviour" for spec in shipped.specs.values()) >= 22
    disputed = [clause for clause in shipped.clauses.values() if clause.disputed]
    assert [c.id for c in disputed if c.disputed_with not in shipped.clauses] == []
    assert [c.id for c in shipped.clauses.values() if c.exemption and not c.exemption[1]] == []
    assert [c.id for c in shipped.clauses.values() if c.unobservable and c.observe != "none"] == []
    files = (ROOT / "clauses").glob("*.toml")
    keys = {key for path in files for entry in read_toml(path)["clause"] for key in entry}
    assert keys <= set(catalogue.Clause.__dataclass_fields__)


def test_every_spec_links_to_its_text_at_a_commit():
    specs = catalogue.load().specs
    link = r"https://github\.com/OpenVoiceOS/architecture/blob/[0-9a-f]{40}/[\w-]+\.md"

    unlinked = {name for name, spec in specs.items() if not re.fullmatch(link, spec.url())}
    assert unlinked == {name for name, spec in specs.items() if spec.kind == "behaviour"}
    assert specs["BUS-MESSAGE"].url("abc") == ""
    assert specs["AUDIO-1"].url('a/"b').endswith("/blob/a%2F%22b/audio-out.md")


def test_the_shipped_ledgers_are_valid():
    ledgers = Ledgers(ROOT / "gaps", catalogue.load().clauses)

    assert "alpha" in ledgers.paths
    for name in ledgers.paths:
        assert "ovos-core" in ledgers.known(name).stack.present


@pytest.mark.parametrize("stack", ["alpha", "alpha-hivemind"])
def test_each_cause_on_alpha_has_one_entry_with_a_place_and_an_impact(stack):
    ledger = Ledgers(ROOT / "gaps", catalogue.load().clauses).known(stack)
    causes = [entry[0] for entry in ledger.entries]

    assert [gap.reason for gap in causes if not (gap.labels.impact and gap.labels.where)] == []
    noticed = [gap for gap in causes if gap.labels.impact != "letter"]
    assert [gap.reason for gap in noticed if not gap.labels.effect] == []
    entries = Counter((gap.component, gap.reason) for gap in causes)
    assert [cause for cause, count in entries.items() if count > 1] == []


def test_topics_match_by_shape(project):
    topics = catalogue.load(project.root / "clauses").topics()

    assert [topic.legacy for topic in topics if topic.matches("a.skill:stop")] == [False]
    assert [topic.legacy for topic in topics if topic.matches("a.skill.stop")] == [True]
    assert not [t for t in topics for name in (":stop", "a:stopped", "lang") if t.matches(name)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("B-1/1/two", "B-1/1/one", "used twice"),
        ("B-1/1/two", "A-1/1/two", "must start with B-1/"),
        ('"MUST"', '"MAY"', "`level` is 'MAY'"),
        ("says =", "say =", "`says` is missing"),
        ('"proposal"', "proposal", "not valid TOML"),
    ],
)
def test_a_bad_clause_file_is_refused(project, old, new, message):
    path = project.root / "clauses/b-1.toml"
    path.write_text(path.read_text().replace(old, new))

    with pytest.raises(Refused, match=rf"b-1\.toml.*{message}"):
        catalogue.load(path.parent)


def test_probes():
    assert probes.holds("PyTest_Timeout")
    assert probes.holds("entry-point:pytest11")
    assert not probes.holds("entry-point:pytest11:no-such-plugin")
    with pytest.raises(ValueError, match="no probe"):
        probes.holds("field:lang")


def test_session_fields_are_probed_on_the_installed_session(project):
    project.suite("""
        @clause("A-1/1/alfa")
        @pytest.mark.needs("session:lang")
        def test_present(): pass

        @clause("A-1/1/bravo")
        @pytest.mark.needs("session:shoe_size")
        def test_absent(): pass
    """)

    assert project.run().statuses == {"alfa": "green", "bravo": "skip-guarded"}
