"""`--ovos-spec`: judges what skills send during any test."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Generator, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from pytest_thalovant._watching import rules, schemas
from pytest_thalovant._watching.traffic import Sent, trace
from pytest_thalovant.rig import Record, record_hooks


class Finding(NamedTuple):
    by_skill: bool
    clause: str
    skill_id: str
    topic: str
    text: str
    where: str

    def __str__(self) -> str:
        where = f" ({self.where})" if self.where else ""
        return f"{self.clause}: {self.skill_id} sent {self.topic!r}{where}: {self.text}"


class Monitor:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._ignored: list[str] = config.getini("ovos_spec_ignore")
        self._sent: deque[Sent] = deque()
        self._unreported: list[Finding] = []
        self._judged = 0
        self._total = 0
        self._tests: dict[Finding, set[str]] = defaultdict(set)
        record_hooks.append(self._note)

    def pytest_unconfigure(self) -> None:
        record_hooks.remove(self._note)

    def _note(self, record: Record) -> None:
        if sent := trace(record):
            self._sent.append(sent)

    def _findings(self, sent: Sent) -> Iterator[Finding]:
        broken = [(rule.chosen, rule.clause, text) for rule, text in rules.violations(sent)]
        if fault := schemas.schema_fault(sent.topic, sent.data):
            broken.append((False, schemas.SCHEMA, fault))
        for chosen, clause, text in broken:
            if any(fnmatchcase(n, glob) for n in (clause, sent.topic) for glob in self._ignored):
                continue
            by_skill = chosen or sent.by_hand
            where = self._place(*sent.where) if by_skill and sent.where else ""
            yield Finding(by_skill, clause, sent.skill_id, sent.topic, text, where)

    def _place(self, file: str, line: int) -> str:
        path, root = Path(file), self._config.rootpath
        return f"{path.relative_to(root) if path.is_relative_to(root) else path}:{line}"

    def _judge(self) -> list[Finding]:
        """The skills' own findings among the messages that are not yet judged."""
        found: dict[Finding, None] = {}
        while self._sent:
            self._judged += 1
            found |= dict.fromkeys(self._findings(self._sent.popleft()))
        self._unreported += found
        return [finding for finding in found if finding.by_skill]

    def _then_judge(self) -> Generator[None, None, None]:
        try:
            yield
        finally:
            own = self._judge()
        if own and self._config.option.ovos_spec == "error":
            pytest.fail("\n".join(map(str, own)), pytrace=False)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        yield from self._then_judge()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self) -> Generator[None, None, None]:
        yield from self._then_judge()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, Any]:
        report = yield
        if report.when == "teardown" and self._judged:
            report.ovos_spec = (self._judged, [tuple(finding) for finding in self._unreported])
            self._judged, self._unreported = 0, []
        return report

    def pytest_runtest_logreport(self, report: Any) -> None:
        judged, findings = getattr(report, "ovos_spec", (0, ()))
        self._total += judged
        for finding in findings:
            self._tests[Finding(*finding)].add(report.nodeid)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        line = terminalreporter.line
        terminalreporter.section("OVOS spec")
        own = sorted(finding for finding in self._tests if finding.by_skill)
        for finding in own:
            first, *more = sorted(self._tests[finding])
            line(str(finding), yellow=True)
            line(f"    in {first}{f' and {len(more)} more' if more else ''}")
        topics: dict[str, set[str]] = defaultdict(set)
        for finding in self._tests.keys() - own:
            topics[finding.clause].add(finding.topic)
        if topics:
            line("By the framework, not the skill's fault (-v gives details):")
        if terminalreporter.verbosity > 0:
            for finding in sorted(self._tests.keys() - own):
                line(f"  {finding}")
        else:
            for clause, names in sorted(topics.items()):
                line(f"  {clause}: {', '.join(sorted(names))}")
        hint = "" if schemas.is_installed() else f"; install {schemas.SCHEMA} for schemas too"
        line(f"violations by skills: {len(own)}, in {self._total} messages{hint}")
