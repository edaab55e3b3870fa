"""Files as releases wrote them. They must open in every later release: never edit the samples."""

from pathlib import Path

from thalovant_conformance.judging.ledger import Ledgers
from thalovant_conformance.report import files

STORED = Path(__file__).with_name("stored")


def test_a_schema_1_report_opens_whole():
    path = STORED / "run-1.json"

    report = files.read_report(path)

    assert report.to_json() == report.judged().to_json() == path.read_text()


def test_a_schema_1_ledger_opens_whole():
    ledger = Ledgers(STORED, ["A-1/1/alfa"]).known("ledger-1")

    assert ledger.gaps == tuple(files.read_report(STORED / "run-1.json").gaps)
    assert (ledger.stack.name, ledger.stack.requires) == ("mine", ("session:lang",))
    assert ledger.stack.differences({"ovos-core": "1.0"}) == ["ovos-core is 1.0, not 2.1.1"]


def test_a_schema_2_ledger_and_a_report_with_ways_open_whole():
    path = STORED / "run-1-ways.json"

    report = files.read_report(path)
    (gap,) = Ledgers(STORED, ["A-1/1/alfa"]).known("ledger-2").gaps

    assert report.to_json() == report.judged().to_json() == path.read_text()
    assert report.gaps == [gap]
    assert list(gap.ways["A-1/1/alfa"].values()) == ["assert pongs => assert []"]
