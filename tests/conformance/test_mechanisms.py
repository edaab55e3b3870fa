"""Both kinds of session, sessions fed back, the tour, and legacy stand-ins."""

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.base import stand_ins
from thalovant_conformance.drivers.base.bench import Bench
from thalovant_conformance.drivers.components.sessions import HELLO, greeter
from thalovant_conformance.drivers.components.tour import Tour
from thalovant_conformance.drivers.core import Core

FIXTURES = "thalovant_conformance.fixtures"
ON_SKILLS = "CONVERSE-1/4.3/claimer-handles-fully"


@pytest.fixture
def core(isolated_xdg):
    driver = Core("a test", isolated_xdg)
    with driver.cleanup:
        yield driver


def test_a_suite_runs_each_test_that_has_a_session_on_both_kinds(project):
    project.write("suites/a_1/__init__.py", "BOTH_SESSIONS = True\n")
    project.suite("""
        @clause("A-1/1/alfa")
        @pytest.mark.parametrize("n", [1])
        def test_doubled(bench, n):
            assert bench.session_id != "default"

        @clause("A-1/1/bravo")
        @pytest.mark.one_session("It is about named sessions.")
        def test_named(bench):
            assert bench.session_id != "default"

        @clause("A-1/1/charlie")
        def test_sessionless():
            assert True
    """)

    tests = project.run("--", "-p", FIXTURES).report["tests"]

    assert {name.partition("::")[2]: test["outcome"] for name, test in tests.items()} == {
        "test_doubled[1-on_named]": "passed",
        "test_doubled[1-on_default]": "failed",
        "test_named": "passed",
        "test_sessionless": "passed",
    }


def test_the_next_turn_carries_the_last_end_markers_session(core):
    greeter(core)
    ended = core.say(HELLO, site_id="hall").end.raw_context["session"]
    core.say(HELLO, session_id="another", site_id="porch")

    core.say_next("once more")

    entry = [r.frame for r in core.records if r.injected and "utterances" in r.frame.data][-1]
    assert entry.context["session"] == ended


@pytest.mark.skipif(not probes.holds("session:active_handlers"), reason="needs a current stack")
@pytest.mark.parametrize("session_id", ["hall", "default"])
def test_the_tour_reaches_the_end_of_every_path(core, session_id):
    core.session_id = session_id

    tour = Tour(core)

    assert (len(tour.legs), tour.missed) == (13, [])
    tour.each("ovos.utterance.handled", "the id", lambda m: m.session["session_id"] == session_id)
    with pytest.raises(AssertionError, match=r"saw ovos\.stop\.ping\non the paths: stop"):
        tour.never("a stop poll", lambda m: m.topic == "ovos.stop.ping")


def test_a_legacy_topic_alone_does_not_satisfy_a_clause_that_names_the_specs():
    stand_ins.check([ON_SKILLS], {"a.test:converse", "a.test.converse.request"})

    with pytest.raises(AssertionError, match="<skill_id>:converse, which the clause names"):
        stand_ins.check([ON_SKILLS], {"a.test.converse.request"})


def test_a_skill_on_trial_is_addressed_only_on_the_specs_topic(isolated_xdg):
    bench, heard = Bench("a test", isolated_xdg), []
    with bench.cleanup:
        stand_ins.withhold(bench, [ON_SKILLS])
        for topic in ("a.test:converse", "a.test.converse.request"):
            bench.on(topic, lambda message: heard.append(message.msg_type))
            bench.emit(topic)

    assert heard == ["a.test:converse"]
