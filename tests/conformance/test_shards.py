"""`run --shard`, and joining the shards again."""

import json
import random
from dataclasses import replace

import pytest

from thalovant_conformance.report import files
from thalovant_conformance.report.model import Shards
from thalovant_conformance.running import shards


@pytest.mark.parametrize("seed", range(20))
def test_every_file_is_in_one_shard_whatever_the_order(seed):
    rng = random.Random(seed)
    sizes = {f"{n}.py": rng.randint(1, 9) for n in range(rng.randint(0, 20))}
    tests = [f"{file}::test_{n}" for file, size in sizes.items() for n in range(size)]
    count = rng.randint(1, 8)

    parts = [shards.files_of(rng.sample(tests, len(tests)), n + 1, count) for n in range(count)]

    assert sorted(file for part in parts for file in part) == sorted(sizes)
    loads = [sum(sizes[file] for file in part) for part in parts]
    assert max(loads) - min(loads) <= 9


def test_the_gate_judges_the_joined_shards(project):
    project.suite('@clause("A-1/1/alfa")\ndef test_it(): pass')
    project.suite('@clause("A-1/1/alfa")\ndef test_it(): assert False', "b_1/test_b.py")
    project.ledger(name="gaps/here.toml", stack='[stack]\npresent = ["pytest"]')
    one, two, empty = (project.run("--gate", "--shard", f"{n}/3", to=f"{n}.json") for n in "123")
    paths = [project.root / f"{n}.json" for n in "123"]
    whole = project.root / "whole.json"

    assert (one.code, two.code, empty.code) == (0, 1, 0)
    assert one.statuses == {"alfa": "not-run"}
    assert one.out.endswith("PASS: in shard 1/3, this stack breaks nothing.\n")
    lacking = project.cli("report", paths[0], paths[0], paths[2], "--json", whole)
    assert (lacking.code, whole.exists()) == (2, False)
    assert "lacks shard 2/3" in lacking.err

    joined = project.cli("report", *paths, "--json", whole)

    assert joined.code == 1
    assert joined.out.endswith("FAIL: this stack breaks 1 clause.\n")
    assert json.loads(whole.read_text())["shards"]["held"] == [1, 2, 3]
    assert project.cli("diff", whole, whole).code == 0
    for pair in ((whole, paths[0]), (paths[0], whole)):
        assert "lacks shard 2/3, 3/3" in project.cli("diff", *pair).err


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"shards": Shards(3, (2,), "same")}, "is one of 3 shards, and another is of 2"),
        ({"shards": Shards(2, (2,), "other")}, "cut from other tests"),
        ({"shards": Shards(2, (2,), "same"), "suites": "newer"}, "cut from other tests"),
        ({"shards": Shards(2, (2,), "same"), "skips": frozenset("a")}, "different ledger"),
        ({"shards": None}, "lacks shard 2/2"),
    ],
)
def test_parts_of_different_splits_do_not_make_a_whole(project, other, message):
    report = files.read_report(project.report({"alfa": "passed"}))
    one = project.write("1.json", replace(report, shards=Shards(2, (1,), "same")).to_json())
    two = project.write("2.json", replace(report, **other).to_json())

    done = project.cli("report", one, two)

    assert done.code == 2
    assert message in done.err


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1", "1/0", "a/b", "-1/2", "1/999999"])
def test_a_shard_that_cannot_be_is_refused(project, capfd, shard):
    with pytest.raises(SystemExit, match="2"):
        project.run(f"--shard={shard}")

    assert "from 1/N to N/N" in capfd.readouterr().err
