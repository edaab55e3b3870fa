"""`mutate`, on a copy of the package with one suite of sound and vacuous tests."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import thalovant_conformance

SUITE = """
import pytest
from thalovant_conformance.drivers.calls import call

clause = pytest.mark.clause

@clause("STOP-1/4.1/ping-emitted")
def test_sound(core):
    core.say("stop", active=[core.skill()]).one("ovos.stop.ping")

@clause("STOP-1/4.1/no-escalation-to-global")
def test_absence_with_no_control(core):
    core.say("stop", active=[core.skill()]).none("ovos.stop")

@clause("STOP-1/4.1/one-target-per-utterance")
def test_ignores_what_it_saw(core):
    assert len(core.say("stop").all("ovos.stop")) >= 0

@clause("STOP-1/9/other-utterances-declined")
def test_sound_call():
    assert call(int, "1") == 1

@clause("STOP-1/9/only-two-intent-names")
@pytest.mark.unspoilable("It looks at nothing.")
def test_excused():
    assert True

@clause("STOP-1/4.1/tie-goes-to-head")
def test_not_green():
    assert False
"""


def test_mutate_tells_sound_tests_from_vacuous_ones(tmp_path):
    package = tmp_path / "thalovant_conformance"
    source = Path(thalovant_conformance.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("suites"))
    (package / "suites").mkdir()
    (package / "suites" / "test_mixed_quality.py").write_text(SUITE)

    done = subprocess.run(
        [sys.executable, "-m", "thalovant_conformance", "mutate", "-v"],
        env={**os.environ, "PYTHONPATH": str(tmp_path)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )

    assert done.stdout.splitlines() == [
        "GREEN ON A SILENT STACK STOP-1/4.1/no-escalation-to-global",
        "caught   STOP-1/4.1/no-escalation-to-global: add ovos.stop",
        "GREEN ON A SILENT STACK STOP-1/4.1/one-target-per-utterance",
        "survived STOP-1/4.1/one-target-per-utterance: NO REASON RECORDED",
        "caught   STOP-1/4.1/ping-emitted: double ovos.stop.ping",
        "survived STOP-1/9/only-two-intent-names: It looks at nothing.",
        "caught   STOP-1/9/other-utterances-declined: alter",
        "5 green clauses: 3 (60.0%) turned red by a targeted sabotage; "
        "2 bus clauses stayed green on a silent stack.",
    ], done.stderr
    assert done.returncode == 1
