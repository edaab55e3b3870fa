"""Explores one language, from the first boot to plain data."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypedDict

import pytest

from pytest_thalovant import _report
from pytest_thalovant._explore.budget import Budget
from pytest_thalovant._explore.causes import OwnCode
from pytest_thalovant._explore.comparisons import Comparisons
from pytest_thalovant._explore.explorer import Explorer, Round
from pytest_thalovant._explore.findings import Casebook, Finding, Findings
from pytest_thalovant._explore.openings import Openings
from pytest_thalovant._explore.script import Setup
from pytest_thalovant._explore.source import mentions
from pytest_thalovant._explore.visit import Venue
from pytest_thalovant._explore.words import Words
from pytest_thalovant._options import Options
from pytest_thalovant._project.engines import STOOD_IN, quick_pipeline
from pytest_thalovant._project.subjects import Subject


class Result(TypedDict):
    lang: str
    conversations: int
    #: How many intents, fallbacks, common queries and media searches it has, and were reached.
    topics: int
    reached: int
    #: The skill loaded, and the budget cut nothing short.
    complete: bool
    findings: list[Finding]
    not_tried: list[str]
    refused: list[str]
    chats: list[tuple[str, _report.Conversation]]


class Run:
    def __init__(
        self, config: pytest.Config, own: Sequence[Subject], options: Options, named: Sequence[str]
    ) -> None:
        self._own = own
        ids = [subject.skill_id for subject in own]
        self._venue = Venue(options, ids, OwnCode(own), config.option.ovos_seed)
        if coverage := config.pluginmanager.get_plugin("ovos-cov"):
            self._venue.count = coverage.count
        self._book = Casebook(named, _report.wanted(config))
        self._hangs_in = ""

    def explore(
        self, lang: str, *, main: bool, budget: Budget, tell: Callable[[str], None]
    ) -> Result:
        def may_go_on(round_: Round = Round.LIFE) -> bool:
            reached, topics = len(explorer.leads.reached), len(explorer.topics)
            tell(f"{lang}: {explorer.conversations} conversations, {reached}/{topics} intents")
            if explorer.loaded:
                budget.start()
            # Each intent is tried once, even at the cost of the languages to come.
            first = round_ == Round.EACH_INTENT
            in_time = budget.is_left() if first else budget.is_left_for_this_language()
            explorer.out_of_time |= not in_time
            return in_time

        words = Words(lang)
        setup = Setup(lang, pipeline=quick_pipeline(self._venue.options, self._own, lang))
        findings = Findings(self._venue, self._book, words.stop, budget.is_left)
        openings = Openings(self._own, lang, words, self._venue.seed)
        explorer = Explorer(setup, words, openings, findings, may_go_on)
        with _quietly():
            if self._hangs_in:
                explorer.not_tried.append(f"anything: loading never ended in {self._hangs_in}")
            else:
                explorer.explore()
            if main and explorer.leads.reached:
                if mentions(self._own, "gui"):
                    explorer.repeat(replace(setup, screen=True), [*explorer.leads.reached.values()])
                Comparisons(setup, self._own, words, explorer.leads, findings, may_go_on).run()
        budget.start()  # Also if the skill did not load.
        if explorer.hangs_at_load:
            self._hangs_in = lang
        if setup.pipeline and explorer.loaded:
            explorer.not_tried.append(f"{STOOD_IN}. ovos_pipeline chooses the engines")
        if explorer.out_of_time:
            left = "the rest" if explorer.loaded else "anything"
            explorer.not_tried.append(f"{left}: the budget ran out")
        return Result(
            lang=lang,
            conversations=explorer.conversations,
            topics=len(explorer.topics),
            reached=len(explorer.leads.reached),
            complete=explorer.loaded and not explorer.out_of_time,
            findings=list(findings.found.values()),
            not_tried=sorted(set(explorer.not_tried)),
            refused=sorted(f"{one.kind}: {one.what}" for one in findings.refusals),
            chats=explorer.chats,
        )


@contextmanager
def _quietly() -> Iterator[None]:
    """pytest would keep each warning and log record of hundreds of turns."""
    logger = logging.getLogger("OVOS")
    propagates, quiet = logger.propagate, logging.NullHandler()
    logger.propagate = False
    logger.addHandler(quiet)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logger.propagate = propagates
        logger.removeHandler(quiet)
