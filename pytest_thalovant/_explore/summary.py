"""Adds up an exploration from its reports, so that it is the same under xdist."""

from __future__ import annotations

import json
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pytest

from pytest_thalovant import _report
from pytest_thalovant._project.known import FILE_NAME, KnownMisses
from thalovant_skillkit._tools.atomic import WriteError, write_text
from thalovant_skillkit._tools.output import count

JSON_VERSION = 1
_MOST_LISTED, _MOST_TITLES = 20, 5
_WORLDS = {
    "timeout": "when a request times out",
    "http-500": "when a server answers 500",
    "empty": "when a server's answer is empty",
    "html": "when a server answers with a web page",
}


def is_known(known: Sequence[Mapping[str, Any]], finding: Mapping[str, Any], lang: str) -> bool:
    name = (finding["file"], lang, finding["text"])
    return any(_name_of(entry) == name for entry in known)


def _name_of(entry: Mapping[str, Any]) -> tuple[str, str, str]:
    return entry["file"], entry["lang"], entry["text"]


class Summary:
    def __init__(self, config: pytest.Config, known: Sequence[dict[str, Any]]) -> None:
        self._config = config
        self._known = list(known)
        self._results: list[dict[str, Any]] = []
        self._errors: list[str] = []
        self._json: Path | None = None
        if name := config.option.ovos_explore_json:
            self._json = config.invocation_params.dir / name
            if self._json.is_dir() or not self._json.parent.is_dir():
                raise pytest.UsageError(f"--ovos-explore-json: {name} is no file in a folder")

    def pytest_runtest_logreport(self, report: Any) -> None:
        if result := getattr(report, "ovos_explored", None):
            self._results.append(result)
            self._results.sort(key=lambda one: one["lang"])

    def _findings(self) -> list[dict[str, Any]]:
        """One for each cause, with its shortest conversation."""
        groups = defaultdict(list)
        for finding in (one for result in self._results for one in result["findings"]):
            groups[finding["severity"], finding["cause"]].append(finding)
        merged = []
        for (severity, _), group in sorted(groups.items()):
            best = min(group, key=lambda one: (one["acts"], one["languages"] != ["en-US"]))
            langs = [lang for one in group for lang in one["languages"]]
            also = {title for one in group for title in one["also"]} - {best["title"]}
            if best["kind"].startswith("Missing"):
                also |= {one["title"] for one in group} - {best["title"]}
            known = severity == "fault" and all(is_known(self._known, best, one) for one in langs)
            merged.append({**best, "languages": langs, "also": sorted(also), "known": known})
        return merged

    def _by_languages(self, name: str) -> dict[str, list[str]]:
        found = defaultdict(list)
        for result in self._results:
            for line in result[name]:
                found[line].append(result["lang"])
        return dict(sorted(found.items()))

    def _gone(self) -> list[dict[str, Any]]:
        """The known faults that a complete exploration of their language did not see."""
        complete = {result["lang"] for result in self._results if result["complete"]}
        seen = set(map(_name_of, self._seen()))
        return [
            entry
            for entry in self._known
            if entry["lang"] in complete and _name_of(entry) not in seen and not entry.get("flaky")
        ]

    def _seen(self) -> list[dict[str, Any]]:
        return [
            {"file": one["file"], "lang": result["lang"], "text": one["text"]}
            for result in self._results
            for one in result["findings"]
            if one["severity"] == "fault"
        ]

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(self._config, "workerinput"):
            return
        try:
            if self._config.option.ovos_record_misses:
                gone = self._gone()
                entries = {_name_of(e): e for e in (*self._seen(), *self._known) if e not in gone}
                self._known = [entries[name] for name in sorted(entries)]
                self._known_misses().replace_faults(self._known)
            if self._json:
                write_text(
                    self._json, json.dumps(self._data(), ensure_ascii=False, indent=2) + "\n"
                )
        except WriteError as error:
            self._errors.append(f"ERROR: --ovos-explore: {error}")
            session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR
        self._publish()

    def _known_misses(self) -> KnownMisses:
        # The audit saves the same file afterwards, from what it holds.
        audit = self._config.pluginmanager.get_plugin("ovos-audit")
        return audit.known if audit else KnownMisses(self._config.rootpath / FILE_NAME)

    def _data(self) -> dict[str, Any]:
        figures = ("conversations", "topics", "reached", "complete")
        hidden = ("conversation", "acts")
        return {
            "version": JSON_VERSION,
            "seed": self._config.option.ovos_seed,
            "languages": {r["lang"]: {name: r[name] for name in figures} for r in self._results},
            "findings": [
                {name: value for name, value in finding.items() if name not in hidden}
                for finding in self._findings()
            ],
            "not_tried": self._by_languages("not_tried"),
            "refused": self._by_languages("refused"),
        }

    def _publish(self) -> None:
        for one in self._findings():
            card = _report.entry(
                one["severity"],
                one["title"],
                "\n".join([*one["also"], one["detail"]]),
                cause=_where(one),
                languages=one["languages"],
                test=one["test"],
                conversation=one["conversation"],
            )
            _report.publish(self._config, card)
        for result in self._results:
            for name, chat in result["chats"]:
                card = _report.entry(
                    "explored", name, languages=[result["lang"]], conversation=chat
                )
                _report.publish(self._config, card)
        if left := self._listed("not_tried"):
            _report.publish(self._config, _report.entry("note", "Not tried", "\n".join(left)))

    def pytest_unconfigure(self) -> None:
        for error in self._errors:
            print(error, file=sys.stderr)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self._results:
            return
        terminalreporter.section("OVOS exploration")
        line, verbose = terminalreporter.line, terminalreporter.verbosity > 0
        findings = self._findings()
        faults = [one for one in findings if one["severity"] == "fault" and not one["known"]]
        notes = [one for one in findings if one["severity"] == "note"]
        for one in faults + notes * verbose:
            is_fault = one["severity"] == "fault"
            line(f"{one['severity'].upper()}: {one['title']}", red=is_fault, bold=True)
            line("\n".join(self._account(one)))
        lists = {
            "Notes, which fail nothing (-v shows their tests):": [
                f"{one['title']} [{self._langs(one['languages'])}]" for one in notes if not verbose
            ],
            f"Known, from {FILE_NAME}:": [one["title"] for one in findings if one["known"]],
            "Known, and not seen now (--ovos-record-misses drops them):": [
                f"{entry['text']} [{entry['lang']}]" for entry in self._gone()
            ],
            "Refused by the guard:": list(self._by_languages("refused")),
            "Not tried:": self._listed("not_tried"),
        }
        for title, lines in lists.items():
            shown = lines if verbose else lines[:_MOST_LISTED]
            more = [f"... {len(lines) - len(shown)} more; -v lists all"] if shown != lines else []
            for text in [title, *(f"  {text}" for text in shown + more)] if lines else ():
                line(text)
        total = {
            n: sum(r[n] for r in self._results) for n in ("conversations", "reached", "topics")
        }
        begun = sum(1 for result in self._results if result["conversations"])
        some = f"{begun} of " * (begun < len(self._results))
        line(
            f"{count(len(faults), 'fault')} and {count(len(notes), 'note')} in "
            f"{count(total['conversations'], 'conversation')}; {total['reached']} of "
            f"{count(total['topics'], 'intent')} reached in {some}"
            f"{count(len(self._results), 'language')}; --ovos-seed={self._config.option.ovos_seed}"
        )

    def _account(self, finding: Mapping[str, Any]) -> Iterator[str]:
        yield f"  {_where(finding)} [{self._langs(finding['languages'])}]".replace("   [", "  [")
        yield from (f"  Also: {title}" for title in finding["also"][:_MOST_TITLES])
        if more := finding["also"][_MOST_TITLES:]:
            yield f"  ... and {len(more)} more"
        if finding["detail"]:
            yield textwrap.indent(finding["detail"], "  | ")
        # Not indented, so that it can be pasted as it is.
        yield f"\n{finding['test']}" if finding["test"] else ""

    def _listed(self, name: str) -> list[str]:
        return [
            f"{text} [{self._langs(langs)}]" for text, langs in self._by_languages(name).items()
        ]

    def _langs(self, langs: Sequence[str]) -> str:
        return (
            f"all {len(langs)} languages"
            if len(langs) == len(self._results) > 3
            else ", ".join(langs)
        )


def _where(finding: Mapping[str, Any]) -> str:
    place = f"{finding['file']}:{finding['line']}".removesuffix(":0")
    return ", ".join(filter(None, (place, _WORLDS.get(finding["world"]))))
