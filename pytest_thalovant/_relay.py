"""The plugin that `thalovant-skillkit test` loads with `-p`, to learn how a run goes.

Its flags are that command's alone. As a program, it makes one page of several runs.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from pytest_thalovant import _notices
from pytest_thalovant._project.installed import Wheel
from pytest_thalovant._report import page
from pytest_thalovant._report.entries import REMARKS, Entry
from thalovant_skillkit._tools.discovery import NoSkillError

_WHEEL = pytest.StashKey[Wheel]()
_EXPLORED = "explored.json"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--ovos-relay", type=Path, help="the folder for progress and results")
    parser.addoption("--ovos-installed", help="the distribution that stands for the checkout")
    parser.addoption("--ovos-guard", action="store_true", help="audit under exploring's guard")
    parser.addoption("--ovos-quick", action="store_true", help="audit with exploring's engines")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    try:
        wheel = Wheel(early_config.known_args_namespace.ovos_installed, early_config.rootpath)
    except NoSkillError as error:
        raise pytest.UsageError(str(error)) from None
    early_config.stash[_WHEEL] = wheel
    wheel.stand_in()


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    if config.option.ovos_explore_only:
        config.option.ovos_explore_json = str(config.option.ovos_relay / _EXPLORED)
    if config.option.ovos_guard:
        config.pluginmanager.register(GuardedAudit(), "ovos-guarded-audit")
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Relay(config), "ovos-relay")


class GuardedAudit:
    """The audit runs a skill's start-up code, which is not to reach the machine."""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, Any]:
        # Before the guard, which is not for OVOS's own imports.
        import ovos_workshop.skills  # noqa: F401

        from pytest_thalovant._explore.guard import guarding
        from pytest_thalovant._home import process_home
        from pytest_thalovant._options import options_from
        from pytest_thalovant.rig import upstream

        config, home = session.config, process_home().base
        writable = (home, config.option.ovos_relay, options_from(config).model_cache)
        (home / "tmp").mkdir(exist_ok=True)
        with upstream.temporary_files_in(home / "tmp"), guarding(filter(None, writable)) as guard:
            self._refusals = guard.refusals
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        from pytest_thalovant._audit.items import AuditFailure, Loads, ShutsDown

        self._refusals.clear()
        try:
            return (yield)
        except AuditFailure:
            if self._refusals and isinstance(item, Loads | ShutsDown):
                pytest.skip(f"start-up or shutdown needs what is refused: {self._refusals[0].what}")
            raise


def _explored(data: dict[str, Any], cards: list[Entry]) -> dict[str, Any]:
    """One card for each finding; a language's failed item would only repeat them."""
    repeats = {f"explore::{lang}" for lang in data["languages"]} | {"Not tried"}
    known = {one["title"] for one in data["findings"] if one["known"]}
    new = {one["title"] for one in data["findings"] if not one["known"]}
    lists = {
        "Known faults:": sorted(known),
        "Refused by the guard:": list(data["refused"]),
        "Not tried:": [f"{what} ({', '.join(langs)})" for what, langs in data["not_tried"].items()],
    }
    from pytest_thalovant._explore.visit import NEVER_LOADS, RESTLESS

    languages, found = data["languages"].values(), data["findings"]
    return {
        "cards": [card for card in cards if card["title"] not in repeats | (known - new)],
        "remarks": [
            line
            for title, lines in lists.items()
            for line in ([title, *(f"  {one}" for one in lines)] if lines else ())
        ],
        "reached": [sum(one[name] for one in languages) for name in ("reached", "topics")],
        "unfinished": sum(not one["complete"] for one in languages),
        "hangs": any(one["kind"] == "ImportHangs" or one["title"] == NEVER_LOADS for one in found)
        or any(RESTLESS in line for line in data["not_tried"]),
    }


class Relay:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._folder: Path = config.option.ovos_relay
        self._total = self._done = 0
        self._notices: set[str] = set()
        # Opened now, since exploring's guard would refuse it.
        self._progress = os.open(self._folder / "progress", os.O_WRONLY | os.O_CREAT, 0o600)
        _notices.followers.append(self._show)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._notices.update(getattr(report, "ovos_notices", ()))

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._total = len(session.items)

    def pytest_runtest_logfinish(self) -> None:
        self._done += 1
        self._show()

    def _show(self, detail: str = "") -> None:
        done = f"{self._done}/{self._total}" if self._total else str(self._done)
        os.pwrite(self._progress, f"{done} {detail}".strip().encode() + b"\n", 0)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self) -> Generator[None, None, None]:
        yield
        writer: Any = self._config.pluginmanager.get_plugin("ovos-report")
        told = {
            "outcomes": writer.outcomes,
            "cards": writer.cards,
            "remarks": self._config.stash.get(REMARKS, []),
        }
        if (self._folder / _EXPLORED).exists():
            told |= _explored(
                json.loads((self._folder / _EXPLORED).read_text("utf-8")), writer.cards
            )
        told["remarks"] = [*told["remarks"], *sorted(self._notices)]
        text = json.dumps(told)
        for spelt, name in self._names().items():
            text = text.replace(json.dumps(spelt)[1:-1], json.dumps(name)[1:-1])
        (self._folder / "results.json").write_text(text, "utf-8")

    def _names(self) -> dict[str, str]:
        """Files go by their place in the checkout: the copy and the install are not the user's."""
        root = self._config.rootpath
        names: dict[str, str] = {}
        for installed, source in self._config.stash[_WHEEL].sources.items():
            name = "" if source == root else f"{os.path.relpath(source, root)}/"
            names |= {f"{os.path.relpath(installed, root)}/": name, f"{installed}/": name}
        return {**names, f"{root}/": ""}


if __name__ == "__main__":
    given = json.loads(Path(sys.argv[1]).read_text("utf-8"))
    cards = given.pop("cards")
    Path(sys.argv[2]).write_text(page.render(page.Run(**given), cards), "utf-8", "replace")
