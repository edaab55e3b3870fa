"""An intent that requires more than one slot."""

from dataclasses import replace

import pytest

from thalovant_conformance.drivers.dialects.registrations import TEMPLATE, TOPICS, Intent


@pytest.mark.clause("PIPELINE-1/6.2/missing-required-slot-is-a-decline")
@pytest.mark.needs("module:ovos_core.intent_services.manifest")
@pytest.mark.one_session("The manifest is read alike for each id.")
@pytest.mark.parametrize("lang", ["en-US", "en-us"])
def test_match_needs_each_required_slot(core, lang):
    skill, stage = core.skill(), core.stage()
    core.use_pipeline(stage)
    feed, names = Intent(skill.id, "feed"), ["animal", "food", "place"]
    claim = skill.handles("feed")
    for intent, required in ((Intent(skill.id, "other"), []), (feed, names)):
        samples = ["feed {animal} with {food} in {place}"]
        payload = intent.identity(lang=lang, samples=samples, required_slots=required)
        core.emit(TOPICS[TEMPLATE], payload, skill_id=skill.id, session={"session_id": "default"})

    def is_dispatched_without(missing):
        stage.answer = replace(claim, slots={name: "x" for name in names if name != missing})
        return bool(core.say("feed it").all(feed.topic))

    assert list(filter(is_dispatched_without, [*names, "nothing"])) == ["nothing"]
