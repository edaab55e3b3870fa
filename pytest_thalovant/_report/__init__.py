"""`--ovos-report`: one page of conversations. Failed tests are put on it; `attach` adds others.

Every pytest run imports this module, so the rest is imported only when a run asks for it.
"""

from __future__ import annotations

import pytest

from pytest_thalovant._report.entries import Conversation, Entry, attach, entry, publish, wanted

__all__ = ["Conversation", "Entry", "attach", "entry", "publish", "wanted"]


def add_options(parser: pytest.Parser) -> None:
    parser.getgroup("ovos").addoption(
        "--ovos-report",
        metavar="FILE.html",
        help="write one page that shows each failed conversation as a chat",
    )


def configure(config: pytest.Config) -> None:
    if wanted(config):
        from pytest_thalovant._report.hooks import Carrier, Writer

        config.pluginmanager.register(Carrier(), "ovos-report-carrier")
        if not hasattr(config, "workerinput"):
            config.pluginmanager.register(Writer(config), "ovos-report")
