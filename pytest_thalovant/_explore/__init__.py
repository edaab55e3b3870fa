"""`--ovos-explore`: its flags.

Every pytest run imports this module, so the rest is imported only when a run asks for it.
"""

from __future__ import annotations

import pytest

from pytest_thalovant._explore.marker import MARKER, MarkedTests


def add_options(parser: pytest.Parser) -> None:
    add = parser.getgroup("ovos").addoption
    add(
        "--ovos-explore",
        action="store_true",
        help="also talk to the skill here, in each of its languages, and report what goes wrong",
    )
    add("--ovos-explore-only", action="store_true", help="explore, and run no Python tests")
    add(
        "--ovos-seed",
        type=int,
        default=0,
        metavar="N",
        help="which sentences and values exploring picks (default: 0)",
    )
    add(
        "--ovos-budget",
        type=float,
        metavar="SECONDS",
        help="stop exploring after about this long, having gone breadth first",
    )
    add("--ovos-explore-json", metavar="FILE", help="write what exploring found as JSON")


def configure(config: pytest.Config) -> None:
    option = config.option
    config.addinivalue_line(
        "markers", f"{MARKER}(world='offline', seed=0): run `voice` as exploring does"
    )
    config.pluginmanager.register(MarkedTests(), "ovos-explore-marker")
    option.ovos_explore = option.ovos_explore or option.ovos_explore_only
    if option.ovos_explore:
        from pytest_thalovant._explore.collection import Exploration

        config.pluginmanager.register(Exploration(config), "ovos-explore")
    elif option.ovos_budget is not None or option.ovos_explore_json or option.ovos_seed:
        raise pytest.UsageError(
            "--ovos-budget, --ovos-seed and --ovos-explore-json need --ovos-explore"
        )
