"""The engines' variants are cases of their own, and only where a test asks for them."""

import json
from types import SimpleNamespace

from thalovant_conformance.drivers.components import engines
from thalovant_conformance.judging.verdict import Result
from thalovant_conformance.report import engine_scores


def test_variants_of_the_method_follow_the_main_engines_on_request():
    main = ["adapt", "palavreado"]
    variants = ["adapt-domain", "adapt-hierarchical", "palavreado-hierarchical"]

    assert engines.cases("keyword") == main
    assert engines.cases("keyword", variants=True) == main + variants


def test_an_engine_on_trial_brings_no_variants(monkeypatch):
    monkeypatch.setenv("THALOVANT_CONFORMANCE_ENGINE", "ovos-adapt-pipeline-plugin")

    assert engines.cases(variants=True) == ["adapt"]


def test_a_variant_is_not_scored_and_does_not_count_against_its_main_engine():
    outcomes = {"adapt": "passed", "adapt-domain": "failed"}
    ran = [Result(name, ["C"], outcome, engine=name) for name, outcome in outcomes.items()]

    recorded = engine_scores.recorded(SimpleNamespace(ran=ran), engines.cases())

    assert json.loads(recorded) == {"adapt": {"C": "holds"}}
