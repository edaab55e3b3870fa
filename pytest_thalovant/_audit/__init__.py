"""`--ovos-audit`, `--ovos-cov` and `--ovos-spec`: their flags.

Every pytest run imports this module, so the rest is imported only when a run asks for it.
"""

from __future__ import annotations

import re
from pathlib import Path

import pytest

KNOWN_MISSES = "ovos-known-misses.json"
_AUDITED_NAME = re.compile(
    r"(golden|negative)_utterances.*\.jsonl|.+\.intent(\.test|\.json)?|no_match\.test"
    rf"|test_intents\.ya?ml|{re.escape(KNOWN_MISSES)}"
)


def is_audited(path: Path) -> bool:
    return _AUDITED_NAME.fullmatch(path.name) is not None


def add_options(parser: pytest.Parser) -> None:
    parser.addini("ovos_spec_ignore", "clause ids and topics for --ovos-spec to pass", type="args")
    add = parser.getgroup("ovos", "OVOS skill audit").addoption
    add(
        "--ovos-audit",
        action="store_true",
        help="also test loading, shutdown, templates and sentence files of the skill here",
    )
    add("--ovos-audit-only", action="store_true", help="the audit, and no Python tests")
    add(
        "--ovos-lang",
        action="append",
        default=[],
        metavar="TAGS",
        help="languages to audit or to cover, as in en-US,de",
    )
    add(
        "--ovos-with",
        action="append",
        default=[],
        metavar="SKILL",
        help="id or checkout of a neighbour to boot beside the audited skill; may be repeated",
    )
    add(
        "--ovos-samples",
        type=int,
        default=4,
        metavar="N",
        help="sentences to try from each template line (default: 4)",
    )
    add(
        "--ovos-record-misses",
        action="store_true",
        help=f"audit, and write what fails to {KNOWN_MISSES}",
    )
    add("--ovos-cov", action="store_true", help="list the intents and dialogs that no test reached")
    add(
        "--ovos-cov-fail-under",
        type=float,
        metavar="PERCENT",
        help="--ovos-cov, and fail if less than this was reached",
    )
    add(
        "--ovos-spec",
        nargs="?",
        const="warn",
        choices=("warn", "error"),
        help="watch skills' messages for spec violations; with =error they fail the test",
    )


def configure(config: pytest.Config) -> None:
    option = config.option
    config.addinivalue_line("markers", "ovos_audit: an item that the OVOS audit made")
    recording = option.ovos_record_misses and not (option.ovos_explore or option.ovos_explore_only)
    option.ovos_audit = option.ovos_audit or option.ovos_audit_only or recording
    if option.ovos_audit or any(is_audited(Path(arg.partition("::")[0])) for arg in config.args):
        from pytest_thalovant._audit.collection import Audit

        config.pluginmanager.register(Audit(config), "ovos-audit")
    if option.ovos_cov or option.ovos_cov_fail_under is not None:
        from pytest_thalovant._watching.coverage import Coverage

        config.pluginmanager.register(Coverage(config), "ovos-cov")
    if option.ovos_spec:
        from pytest_thalovant._watching.monitor import Monitor

        config.pluginmanager.register(Monitor(config), "ovos-spec")
