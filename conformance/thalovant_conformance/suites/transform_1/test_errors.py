import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.transformer import cancelling
from thalovant_conformance.drivers.components import chains

no_session = pytest.mark.one_session("A runner handles a fault without reading the session.")


@pytest.mark.clause("TRANSFORM-1/7/exception-passes-input-on")
@no_session
def test_member_that_raises_is_passed_over(chain):
    chain.editor("a")
    chain.add(RuntimeError("broken"))
    chain.editor("c")
    chain.add(RuntimeError("broken"))

    assert chain.result(chain.run()) == "x a c"


@pytest.mark.clause("TRANSFORM-1/7/exception-passes-input-on")
@pytest.mark.parametrize("chain", chains.IN_CORE, indirect=True)
@no_session
def test_edit_in_place_is_void_if_its_author_raises(chain):
    def half_done(artifact, *_):
        if chain.kind == "utterance":
            artifact[0] = "half"
        else:
            (artifact if chain.kind == "metadata" else artifact.match_data)["trail"] = "half"
        return RuntimeError("broken")

    chain.add(half_done)
    later = chain.add()

    assert chain.given(chain.run(), later) == "x"


def complaints(trace):
    lines = trace.all("@log", level="WARNING") + trace.all("@log", level="ERROR")
    return [line.data["text"] for line in lines]


@pytest.mark.clause("TRANSFORM-1/7/exception-logged")
@no_session
def test_exception_is_logged(chain):
    chain.add(RuntimeError("out of cheese"))

    assert any("out of cheese" in text for text in complaints(chain.run()))


@pytest.mark.clause("TRANSFORM-1/7/bad-shape-passes-input-on")
@no_session
def test_output_of_the_wrong_shape_is_dropped(chain):
    chain.editor("a")
    broken = chain.add()
    wrong_artifact = "text" if chain.kind in ("utterance", "audio") else 42

    for output in (42, None, (wrong_artifact,), (wrong_artifact, {})):
        broken.answer = lambda *_, output=output: output
        assert chain.result(chain.run()) == "x a", f"after a transformer returned {output!r}"


@pytest.mark.clause("TRANSFORM-1/7/bad-shape-logged")
@no_session
def test_output_of_the_wrong_shape_is_logged(chain):
    member = chain.add()
    usual = complaints(chain.run())
    member.answer = lambda *_: 42

    assert set(complaints(chain.run())) - set(usual)


@pytest.mark.clause("TRANSFORM-1/8.1/half-signal-logged")
@no_session
def test_incomplete_cancellation_is_logged(utterances):
    member = utterances.add()
    usual = complaints(utterances.run())
    member.adds = {"canceled": True}

    assert set(complaints(utterances.run())) - set(usual)


@pytest.mark.clause("TRANSFORM-1/7/no-rollback")
@pytest.mark.parametrize("ending", ["raises", "cancels"])
def test_earlier_side_effect_stands(utterances, ending):
    sites = iter(["porch", "garden"])

    def relocate(said, context):
        context["session"]["site_id"] = next(sites)
        return said, context

    utterances.add(relocate)
    last = utterances.add()
    if utterances.next_stage(utterances.run()).session.get("site_id") != "porch":
        probes.guard("session-edits", "a transformer's edit of this session never takes effect")
    last.answer, last.adds = RuntimeError("broken") if ending == "raises" else None, cancelling()

    trace = utterances.run()

    later = utterances.next_stage(trace) if ending == "raises" else trace.end
    assert later.session["site_id"] == "garden"
