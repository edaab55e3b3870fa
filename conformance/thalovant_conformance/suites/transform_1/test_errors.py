import pytest

from thalovant_conformance.drivers.actors.transformer import cancelling


@pytest.mark.clause("TRANSFORM-1/7/exception-passes-input-on")
def test_member_that_raises_is_passed_over(chain):
    chain.editor("a")
    chain.add(RuntimeError("broken"))
    chain.editor("c")
    chain.add(RuntimeError("broken"))

    assert chain.result(chain.run()) == "x a c"


def complaints(trace):
    lines = trace.all("@log", level="WARNING") + trace.all("@log", level="ERROR")
    return [line.data["text"] for line in lines]


@pytest.mark.clause("TRANSFORM-1/7/exception-logged")
def test_exception_is_logged(chain):
    chain.add(RuntimeError("out of cheese"))

    assert any("out of cheese" in text for text in complaints(chain.run()))


@pytest.mark.clause("TRANSFORM-1/7/bad-shape-passes-input-on")
def test_output_of_the_wrong_shape_is_dropped(chain):
    chain.editor("a")
    broken = chain.add()
    wrong_artifact = "text" if chain.kind in ("utterance", "audio") else 42

    for output in (42, None, (wrong_artifact,), (wrong_artifact, {})):
        broken.answer = lambda *_, output=output: output
        assert chain.result(chain.run()) == "x a", f"after a transformer returned {output!r}"


@pytest.mark.clause("TRANSFORM-1/7/bad-shape-logged")
def test_output_of_the_wrong_shape_is_logged(chain):
    member = chain.add()
    usual = complaints(chain.run())
    member.answer = lambda *_: 42

    assert set(complaints(chain.run())) - set(usual)


@pytest.mark.clause("TRANSFORM-1/8.1/half-signal-logged")
def test_incomplete_cancellation_is_logged(utterances):
    member = utterances.add()
    usual = complaints(utterances.run())
    member.adds = {"canceled": True}

    assert set(complaints(utterances.run())) - set(usual)


@pytest.mark.clause("TRANSFORM-1/7/no-rollback")
def test_earlier_side_effect_stands(utterances):
    def relocate(said, context):
        context["session"]["site_id"] = "garden"
        return said, context

    utterances.add(relocate)
    later = utterances.add(RuntimeError("broken"))
    after_an_exception = utterances.run()
    later.answer, later.adds = None, cancelling()
    after_a_cancellation = utterances.run(session_id="other")

    assert utterances.next_stage(after_an_exception).session["site_id"] == "garden"
    assert after_a_cancellation.end.session["site_id"] == "garden"
