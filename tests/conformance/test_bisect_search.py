"""The search of `bisect`, on made-up histories."""

import random

import pytest

from thalovant_conformance.bisection import search
from thalovant_conformance.bisection.bench import Outcome
from thalovant_conformance.bisection.search import BAD, GOOD, SKIPPED, Verdict
from thalovant_conformance.judging.verdict import Result


@pytest.mark.parametrize("share_skipped", [0, 0.2, 0.9])
def test_what_is_left_holds_the_flip_and_no_more_than_skips_force(share_skipped):
    for seed in range(200):
        chance = random.Random(seed)
        count = chance.randint(1, 60)
        flip = chance.randint(1, count)
        skipped = {n for n in range(1, count) if chance.random() < share_skipped}
        tried = set()

        def judge(pins, flip=flip, skipped=skipped, tried=tried):
            tried.add(number := int(pins["a"]))
            return Verdict(SKIPPED if number in skipped else BAD if number >= flip else GOOD)

        between = [str(n) for n in range(1, count)]
        good, bad, left = search.among({"a": "0"}, {"a": str(count)}, "a", between, judge)

        low, high = int(good["a"]), int(bad["a"])
        assert low < flip <= high and not {low, high} & skipped, seed
        assert left == [str(n) for n in range(low + 1, high)], seed
        inside = set(map(int, left))
        assert inside <= skipped or len(inside & tried) == search.PATIENCE, seed
        assert skipped or len(tried) <= count.bit_length() + 1, seed


def test_the_package_at_fault_is_found_unless_it_boots_only_with_another():
    for seed in range(200):
        chance = random.Random(seed)
        names = [f"p{n:02}" for n in range(chance.randint(2, 40))]
        culprit, twin = chance.choice(names), chance.choice(names)

        def judge(pins, culprit=culprit, twin=twin):
            if pins[culprit] != pins[twin]:
                return Verdict(SKIPPED)
            return Verdict(BAD if pins[culprit] == "2" else GOOD)

        good, bad = search.isolate(dict.fromkeys(names, "1"), dict.fromkeys(names, "2"), judge)

        left = search.differing(good, bad)
        assert (judge(good).kind, judge(bad).kind) == (GOOD, BAD), seed
        assert left == [culprit] if culprit == twin else {culprit, twin} <= set(left), seed


def test_a_mixture_that_fails_in_another_way_blames_nobody():
    def judge(pins):
        if pins["a"] != pins["b"]:
            return Verdict(BAD, {"test": "they do not fit"})
        return Verdict(BAD, {"test": "no pong"}) if pins["a"] == "2" else Verdict(GOOD)

    good, bad = {"a": "1", "b": "1"}, {"a": "2", "b": "2"}

    assert search.isolate(good, bad, search.only_as(judge(bad), judge)) == (good, bad)


@pytest.mark.parametrize(
    ("outcomes", "kind"),
    [
        ({"one": "passed", "two": "passed", "other": "failed"}, GOOD),
        ({"one": "error", "two": "failed"}, BAD),
        ({"one": "passed", "two": "skipped"}, SKIPPED),
        ({"one": "passed", "two": "error"}, SKIPPED),
        ({"one": "passed"}, SKIPPED),
    ],
)
def test_a_step_is_judged_by_the_tests_that_flip(outcomes, kind):
    step = Outcome({name: Result(name, [], outcome) for name, outcome in outcomes.items()})

    assert step.verdict(["one", "two"]).kind == kind
