"""A small catalogue in a temporary folder, and the command line aimed at it."""

import json
import socket
import textwrap
from dataclasses import dataclass

import pytest

from thalovant_conformance import cli
from thalovant_conformance.judging import catalogue
from thalovant_conformance.judging.ledger import Choice, Stack
from thalovant_conformance.judging.verdict import Result
from thalovant_conformance.report import model
from thalovant_conformance.running.runner import Job, Run

SLUGS = ("alfa", "bravo", "charlie", "delta", "echo", "foxtrot", "golf", "hotel", "india", "kilo")


def clause(name, extra="", level="MUST", role="skill", observe="bus"):
    return (
        f'[[clause]]\nid = "{name}"\nlevel = "{level}"\nrole = "{role}"\nobserve = "{observe}"\n'
        f'says = "It does {name.rpartition("/")[2]}."\ncheck = "Look."\n{extra}\n'
    )


CLAUSES = {
    "a-1": '[spec]\nid = "A-1"\ntitle = "First"\n'
    '[[shape]]\nname = "<skill_id>:stop"\nkind = "topic"\nlegacy = "{skill_id}.stop"\n'
    '[[shape]]\nname = "lang"\nkind = "session-field"\n'
    + "".join(clause(f"A-1/1/{slug}") for slug in SLUGS)
    + clause("A-1/2/gone", 'withdrawn = "Dropped in version 2."')
    + clause("A-1/2/argued", 'disputed = "They disagree."\ndisputed_with = "B-1/1/one"')
    + clause("A-1/2/hidden", 'unobservable = "Internal."', observe="none")
    + clause("A-1/3/deployed", 'untested = "Needs a deployment."', role="deployer")
    + clause("A-1/3/advised", level="SHOULD"),
    "b-1": '[spec]\nid = "B-1"\ntitle = "Second"\nkind = "proposal"\n'
    + clause("B-1/1/one")
    + clause("B-1/1/two"),
    "habit": '[spec]\nid = "HABIT"\ntitle = "Habits"\nkind = "behaviour"\n'
    + clause("HABIT/1/usual"),
}


@dataclass
class Done:
    code: int
    out: str
    err: str
    report: dict | None = None

    @property
    def statuses(self):
        """The status of each clause that has tests, by slug."""
        clauses = self.report["clauses"].items()
        return {name.rpartition("/")[2]: c["status"] for name, c in clauses if c["tests"]}


class Project:
    def __init__(self, root, capfd):
        self.root, self._capfd = root, capfd
        for name, text in CLAUSES.items():
            self.write(f"clauses/{name}.toml", text)
        (root / "suites").mkdir()

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def suite(self, source, name="a_1/test_a.py"):
        head = (
            "import os, signal, subprocess, sys, threading, pytest\nclause = pytest.mark.clause\n"
        )
        return self.write(f"suites/{name}", head + textwrap.dedent(source))

    def ledger(self, *gaps, name="mine.toml", stack=""):
        """A ledger with one entry for each slug of A-1, or pair of slug and cases."""
        text = f"schema = 1\n{stack}\n"
        for gap in gaps:
            slug, cases = (gap, None) if isinstance(gap, str) else gap
            text += f'[[gap]]\ncomponent = "ovos-core"\nreason = "No {slug}."\n'
            text += f'clauses = ["A-1/1/{slug}"]\n' + f"cases = {cases}\n" * bool(cases)
        return self.write(name, text)

    def cli(self, command, *words):
        code = cli.main([command, "--root", str(self.root), *map(str, words)])
        return Done(code, *self._capfd.readouterr())

    def run(self, *words, to="run.json"):
        path = self.root / to
        done = self.cli("run", "--json", path, *words)
        done.report = json.loads(path.read_text()) if path.exists() else None
        return done

    def report(self, outcomes, gaps=(), name="one", to=None, ledgers=(), **job):
        """Write the report of a run that never took place.

        `outcomes` maps a slug of A-1, or "slug[case]", to an outcome or (outcome, message).
        """
        results = {}
        for test, outcome in outcomes.items():
            outcome, message = (outcome, "") if isinstance(outcome, str) else outcome
            slug, _, case = test.rstrip("]").partition("[")
            node, parts = f"a_1/test_a.py::test_{test}", case.split("-") if case else []
            trace = f"trace of {message}" if message else ""
            results[node] = Result(node, [f"A-1/1/{slug}"], outcome, parts, message, trace=trace)
        report = model.build(
            catalogue.load(self.root / "clauses"),
            Choice(Stack(name), tuple(gaps), tuple(map(str, ledgers))),
            Job(**job),
            Run(results, complete=True),
        )
        return self.write(to or f"{name}.json", report.to_json())


@pytest.fixture
def project(tmp_path, capfd):
    return Project(tmp_path / "a project", capfd)


@pytest.fixture
def listener():
    """A server whose clients show, by hanging up, that they have ended."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(120)
        yield server
