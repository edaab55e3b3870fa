"""The `mixed` command. One real cell runs, on this environment, and is judged under two names."""

import json
import sys
from importlib import metadata

import pytest

from thalovant_conformance import cli
from thalovant_conformance.mixed import ledger
from thalovant_conformance.report import files


@pytest.fixture
def mixed(tmp_path):
    def mixed(cell, python=sys.executable):
        places = [f"--env={stack}={python}" for stack in cell.split("/")]
        code = cli.main(["mixed", "--cell", cell, *places, "--json", str(tmp_path / "grid.json")])
        [record] = json.loads((tmp_path / "grid.json").read_text())["mixed"]
        [read_back] = files.read_matrix([tmp_path / "grid.json"]).mixed
        return code, {name: status for name, (status, _) in read_back.checks.items()}, record

    return mixed


def test_a_real_cell_is_green_and_an_error_under_another_stacks_name(mixed, monkeypatch):
    from thalovant_conformance.mixed import observe

    seen = []

    def observe_once(*arguments, real=observe.observe):
        seen[:] = seen or [real(*arguments)]
        return seen[0]

    monkeypatch.setattr(observe, "observe", observe_once)

    code, statuses, record = mixed("here/here")

    assert statuses == {"vintage": "untested"} | dict.fromkeys(ledger.CHECKS, "green")
    assert code == 0
    assert record["packages"]["core"]["ovos-core"] == metadata.version("ovos-core")

    code, statuses, record = mixed("august/here")

    assert (code, set(statuses.values())) == (1, {"error"})
    reason = record["checks"]["vintage"]["reason"]
    assert f"ovos-workshop is {metadata.version('ovos-workshop')}, not 9.3.1a2" in reason
    assert "the skill binds ['brew'], not ['brew.intent']" in reason
    assert "tea.mixed" in record["logs"]["skill"]


def test_a_side_that_dies_is_an_error_with_its_log(mixed, tmp_path, capsys):
    python = tmp_path / "python"
    python.write_text("#!/bin/sh\necho No module named ovos_messagebus\nexit 1\n")
    python.chmod(0o755)

    code, statuses, record = mixed("august/august-tip", python)

    assert (code, set(statuses.values())) == (1, {"error"})
    assert "No module named" in record["logs"]["bus"]
    assert "No module named" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ([], "where is august?"),
        (["--cell", "alpha"], "SKILL_STACK/CORE_STACK"),
        (["--envs", "."], "no environment for august"),
        (["--envs", ".", "--locks", "."], "august.txt: no such lock"),
        (["--envs", ".", "--locks", ".", "--cell", "mine/mine"], "not built by this command"),
    ],
)
def test_bad_usage_is_refused(tmp_path, monkeypatch, capsys, arguments, why):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine.txt").touch()

    assert cli.main(["mixed", *arguments]) == 2
    assert why in capsys.readouterr().err
