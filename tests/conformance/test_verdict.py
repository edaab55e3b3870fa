from itertools import combinations_with_replacement, product
from types import SimpleNamespace

import pytest

from thalovant_conformance.judging.verdict import OUTCOMES, WAY_IN, Gap, Result, judge
from thalovant_conformance.running import plugin


def results(**outcomes):
    return [Result(f"f::t[{case}]", ["C"], outcome, [case]) for case, outcome in outcomes.items()]


UNREACHED = Result("f::t[b]", ["C"], "skipped", ["b"], unreached=WAY_IN)


def gap(*cases):
    return [Gap("component", "reason", ("C",), cases)]


@pytest.mark.parametrize(
    ("tests", "gaps", "status"),
    [
        (results(a="passed", b="skipped"), [], "green"),
        (results(a="skipped"), gap(), "skip-guarded"),
        ([*results(a="passed"), UNREACHED], [], "skip-guarded"),
        ([*results(a="passed"), UNREACHED], gap(), "skip-guarded"),
        ([*results(a="passed"), UNREACHED], gap("a"), "gap-closed"),
        ([*results(a="failed"), UNREACHED], gap(), "xfail"),
        (results(a="passed", b="failed"), gap(), "xfail"),
        (results(a="failed", b="failed"), gap("a"), "fail"),
        (results(a="failed", b="error"), gap(), "error"),
        (results(a="passed", b="failed"), gap("a", "b"), "gap-closed"),
        (results(a="passed", b="not-run"), gap("a"), "gap-closed"),
        (results(a="passed", b="not-run"), gap(), "not-run"),
        (results(a="passed", b="skipped"), gap("b"), "green"),
        ([*results(a="passed"), Result("other.py", ["C"])], gap("a"), "not-run"),
        (results(a="failed"), [Gap("component", "reason", ("D",))], "fail"),
    ],
)
def test_judge(tests, gaps, status):
    assert judge("C", tests, gaps)[0] == status


def test_one_engine_cannot_close_a_gap_of_all():
    assert judge("C", results(a="passed"), gap(), one_engine=True)[0] == "green"
    assert judge("C", results(a="passed"), gap("a"), one_engine=True)[0] == "gap-closed"


def test_a_dash_in_a_parameter_does_not_split_it():
    callspec = SimpleNamespace(id="linha-fina-spec-2", params={"engine": "linha-fina", "n": 2})
    item = SimpleNamespace(nodeid="f::t", callspec=callspec, iter_markers=lambda _: [])

    result = plugin._blank_result(item)

    assert all(map(result.is_case, ["linha-fina", "spec", "spec-2", "linha-fina-spec-2"]))
    assert not any(map(result.is_case, ["linha", "fina", "fina-spec", "spe", ""]))


@pytest.mark.parametrize("gaps", [[], gap(), gap("a"), gap("a", "b"), gap("a") + gap()])
def test_a_partial_run_never_claims_what_the_whole_run_denies(gaps):
    kinds = list(product("ab", OUTCOMES[1:], [True, False]))
    for tests in combinations_with_replacement(kinds, 3):
        whole = [Result("f::t", ["C"], outcome, [case]) for case, outcome, _ in tests]
        part = [Result("f::t", ["C"], o if ran else "not-run", [case]) for case, o, ran in tests]

        partly, wholly = judge("C", part, gaps)[0], judge("C", whole, gaps)[0]

        if partly in ("green", "skip-guarded", "error"):
            assert wholly == partly
        if partly in ("gap-closed", "fail"):
            assert wholly in (partly, "fail", "error")
