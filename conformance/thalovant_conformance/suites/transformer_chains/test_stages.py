import importlib

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.actors.stage import Claim
from thalovant_conformance.drivers.actors.transformer import (
    SHARED_RUNNERS,
    ScriptedTransformer,
    base_class,
)
from thalovant_conformance.drivers.calls import call, seen

no_turn = pytest.mark.one_session("No turn is taken.")


def only(*kinds):
    return pytest.mark.parametrize("chain", kinds, indirect=True)


def runner_class(kind, module="ovos_core.transformers"):
    return getattr(importlib.import_module(module), f"{kind.title()}TransformersService")


def find(kind):
    module = f"ovos_plugin_manager.{'text' if kind == 'utterance' else kind}_transformers"
    return call(getattr(importlib.import_module(module), f"find_{kind}_transformer_plugins"))


@only("utterance")
@pytest.mark.clause("TRANSFORMER-CHAINS/stages/utterance-rewrites")
def test_rewritten_text_is_matched(chain):
    chain.editor("please")

    assert chain.result(chain.run()) == "x please"


@only("utterance")
@pytest.mark.clause("TRANSFORMER-CHAINS/stages/utterance-rewrites")
@pytest.mark.one_session("The candidates are outside the session.")
def test_new_list_is_matched_though_it_undoes_an_edit_in_place(chain):
    def in_place(said, context):
        said[0] = "y"
        return said, context

    chain.add(in_place)
    chain.add(lambda _, context: (["x"], context))

    assert chain.result(chain.run()) == "x"


@only("utterance")
@pytest.mark.clause("TRANSFORMER-CHAINS/stages/rewrite-is-logged")
def test_rewrite_is_logged(chain):
    chain.editor("please")
    chain.core.log_everything()

    chain.run().logged("utterances transformed", "['x'] -> ['x please']", level="DEBUG")


@only("metadata")
@pytest.mark.clause("TRANSFORMER-CHAINS/stages/metadata-enriches-context")
def test_metadata_is_added_and_the_text_kept(chain):
    chain.add(adds={"speaker": "guest", "utterances": ["other"]})

    given = chain.next_stage(chain.run())

    assert (given.context["speaker"], given.data["utterances"]) == ("guest", ["x"])


@only("intent")
@pytest.mark.clause("TRANSFORMER-CHAINS/stages/intent-edits-match")
def test_match_is_edited_before_dispatch(chain):
    member = chain.add(adds={"size": "large"})

    trace = chain.run()

    trace.in_order(chain.stage.asked, member.asked, trace.one(chain.claim.topic, size="large"))


@only("intent")
@pytest.mark.clause("TRANSFORMER-CHAINS/stages/match-fields")
def test_match_has_its_five_fields(chain):
    matches = []
    chain.add(lambda match: matches.append(match) or match)
    chain.stage.answer = claim = chain.skill.handles("pour", slots={"cup": "big"}, session_edits={})

    chain.run()

    (match,) = matches
    assert type(match).__name__ == "IntentHandlerMatch"
    fields = seen([match.match_type, match.match_data, match.skill_id, match.utterance])
    assert fields == [claim.topic, {"cup": "big"}, claim.skill_id, "x"]
    assert match.updated_session.session_id == chain.core.session_id


@pytest.mark.clause("TRANSFORMER-CHAINS/services/call-shapes")
@no_turn
def test_runner_takes_and_gives_its_artifact(chain):
    chain.editor("a")
    transform = runner_class(chain.kind)(chain.core.bus).transform

    if chain.kind == "utterance":
        said, context = call(transform, ["x"], {"kept": 1})
        assert (said, context["kept"]) == (["x a"], 1)
    elif chain.kind == "metadata":
        assert call(transform, {"trail": "x"})["trail"] == "x a"
    else:
        match = Claim("skill.test", "go", {"trail": "x"}).as_match(["x"], None)
        assert call(transform, match).match_data == {"trail": "x a"}


@pytest.mark.clause("TRANSFORMER-CHAINS/services/shared-with-plugin-manager")
@no_turn
def test_runner_is_the_plugin_managers(chain):
    base_class(chain.kind)
    assert seen(probes.holds(SHARED_RUNNERS)), "ovos-plugin-manager has no transformer_services"
    shared = runner_class(chain.kind, "ovos_plugin_manager.transformer_services")

    assert issubclass(runner_class(chain.kind), shared)


@pytest.mark.clause("TRANSFORMER-CHAINS/discovery/finder-functions")
@no_turn
def test_finder_gives_its_own_stages_plugins(chain):
    others = [kind for kind in ("utterance", "metadata", "dialog") if kind != chain.kind]
    own, foreign = chain.add(), {ScriptedTransformer(chain.core, kind).id for kind in others}
    chain.core.start()

    found = find(chain.kind)

    assert own.id in found
    assert not foreign & set(found)


@pytest.mark.clause("TRANSFORMER-CHAINS/discovery/documented-groups")
@no_turn
def test_plugin_is_found_under_the_documented_group(chain):
    chain.core.offer(f"opm.{chain.kind}_transformer", "documented", base_class(chain.kind))
    chain.core.start()

    assert "documented" in find(chain.kind)
