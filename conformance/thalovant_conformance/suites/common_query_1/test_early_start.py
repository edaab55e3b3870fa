"""The cache of a plugin that starts its contest on the entry message."""

import itertools

import pytest

from thalovant_conformance.drivers.components import matching
from thalovant_conformance.drivers.components.common_query import (
    PLUGIN,
    QUESTION,
    answer_of,
    openings,
)
from thalovant_conformance.drivers.core import CONVERSE

clause = pytest.mark.clause


@pytest.fixture
def early(contest):
    """An early-starting plugin, with a skill whose answers count up from 1."""
    numbers = itertools.count()
    contest.contestant(lambda request: str(next(numbers)))
    contest.need_early_start()
    return contest.core


def hear(core, said=QUESTION, **fields):
    """An utterance arrives, and the pipeline never gets as far as the plugin."""
    core.say(said, pipeline=[CONVERSE], **fields)


def winner(core, said=QUESTION, **options):
    return answer_of(matching.offer(core, PLUGIN, said, **options))


@clause("COMMON-QUERY-1/14/start-contest-early")
def test_contest_starts_before_its_stage_is_reached(contest, core):
    contest.contestant("Paris")

    assert openings(core.say(QUESTION, pipeline=[CONVERSE]))


@clause("COMMON-QUERY-1/5/provisional-lang-is-never-published")
def test_match_has_the_resolved_language(early):
    hear(early)

    assert matching.claimed(early, PLUGIN, QUESTION, tag="en-GB").lang == "en-GB"


@clause("COMMON-QUERY-1/5.1/lang-mismatch-reruns-contest")
def test_another_language_means_another_contest(early):
    hear(early)

    assert winner(early, tag="en-GB") == "2"


@clause("COMMON-QUERY-1/5.2/cache-keyed-by-session-and-utterance")
def test_each_session_has_its_own_entry(early):
    hear(early)
    hear(early, session_id="attic")

    assert [winner(early, session_id=room) for room in ("attic", early.session_id)] == ["2", "1"]


@clause("COMMON-QUERY-1/5.2/cache-entry-is-read-once")
def test_entry_serves_one_match(early):
    hear(early)

    assert [winner(early), winner(early)] == ["1", "2"]


@clause("COMMON-QUERY-1/5.2/new-utterance-evicts-cache")
def test_next_utterance_drops_the_entry(early):
    hear(early)
    hear(early, "who wrote don quixote")

    assert winner(early) == "3"


@clause("COMMON-QUERY-1/5.2/cache-needs-exact-string")
def test_entry_serves_only_its_own_string(early):
    hear(early)

    assert winner(early, QUESTION.replace("france", "France")) == "2"
