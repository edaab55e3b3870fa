"""JUnit XML with one test case per clause, which is the unit that has a verdict."""

from __future__ import annotations

import re
from xml.etree import ElementTree

from ..judging.verdict import RED
from .gate import Verdict
from .model import Entry, Report

_TAGS = {"fail": "failure", "gap-closed": "failure", "error": "error"}
_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render(report: Report) -> str:
    root = ElementTree.Element("testsuites", name=report.label, time=str(report.seconds))
    gate = Verdict(report) if report.gate else None
    for spec, entries in report.by_spec.items():
        judged = [
            entry
            for entry in entries
            if entry.tests and (entry.status != "not-run" or (gate and entry.id in gate.broken))
        ]
        if judged:
            suite = ElementTree.SubElement(root, "testsuite", name=spec)
            suite.extend(_case(report, entry, _tag(entry, gate)) for entry in judged)
    problems = [*report.problems, *["the run is incomplete"] * (not report.complete)]
    problems = problems or (gate.objections if gate else [])
    if problems:
        suite = ElementTree.SubElement(root, "testsuite", name="run")
        case = ElementTree.SubElement(suite, "testcase", classname="run", name="run")
        ElementTree.SubElement(case, "error", message=problems[0]).text = "\n".join(problems)
    for element in (root, *root):
        for attribute, tag in _COUNTED.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    ElementTree.indent(root)
    text = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


def _tag(entry: Entry, gate: Verdict | None) -> str:
    """Under the gate, a clause fails if it was broken, and only then."""
    if gate and entry.id in gate.broken:
        return _TAGS.get(entry.status, "failure")
    if entry.status == "green":
        return ""
    return "skipped" if gate else _TAGS.get(entry.status, "skipped")


def _case(report: Report, entry: Entry, tag: str) -> ElementTree.Element:
    tests = report.tests_of(entry)
    seconds = f"{sum(result.seconds for _, result in tests):.3f}"
    case = ElementTree.Element("testcase", classname=entry.spec, name=entry.id, time=seconds)
    if tag:
        child = ElementTree.SubElement(case, tag, type=entry.status, message=entry.reason)
        texts = [entry.says]
        for status, result in tests:
            if status in RED or (status == "skip-guarded" and report.gate):
                texts += [result.message, result.detail, result.trace, report.command(result.id)]
        child.text = "\n\n".join(filter(None, texts))
    return case
