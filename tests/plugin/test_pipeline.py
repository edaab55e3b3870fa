"""`voice` matches with a device's stages."""

import pytest
from ovos_utils.ocp import MediaType
from ovos_workshop.decorators import common_query, intent_handler
from ovos_workshop.decorators.ocp import ocp_search
from ovos_workshop.skills import OVOSSkill
from ovos_workshop.skills.common_play import OVOSCommonPlaybackSkill

from pytest_thalovant import SetupError
from pytest_thalovant._voice import pipeline
from pytest_thalovant._voice.pipeline import choose, short_name
from pytest_thalovant._watching import WATCH
from pytest_thalovant.rig import packaged_config, upstream

RELEASE = (
    "stop_high converse ocp_high padatious_high adapt_high ocp_medium fallback_high stop_medium "
    "adapt_medium adapt_low common_qa fallback_medium fallback_low"
)


class Puppet(OVOSSkill):
    @intent_handler("do.intent")
    def do(self, message):
        self.speak_dialog("done")


class Player(OVOSSkill):
    @intent_handler("play.intent")
    def play(self, message):
        self.speak_dialog("done")


class Radio(OVOSCommonPlaybackSkill):
    def __init__(self, *args, **kwargs):
        media = [MediaType.RADIO, MediaType.MUSIC]
        super().__init__(*args, supported_media=media, skill_icon="", **kwargs)

    @ocp_search()
    def search(self, phrase, media_type):
        return []


class Oracle(OVOSSkill):
    @common_query()
    def answer(self, phrase, lang):
        return "Forty-two.", 0.9


def device(stages):
    return {"intents": {"pipeline": stages.split()}}


def names(chosen):
    return " ".join(map(short_name, chosen.stages))


def without(monkeypatch, *engines):
    installed = [one for one in upstream.installed_pipelines() if short_name(one) not in engines]
    monkeypatch.setattr(upstream, "installed_pipelines", lambda: installed)


@pytest.mark.ovos(skills=[Puppet])
def test_the_default_is_the_packaged_list(voice):
    packaged = [stage for stage in packaged_config()["intents"]["pipeline"] if "m2v" not in stage]
    used = voice.room("hall").session.pipeline
    assert [short_name(stage) for stage in used] == [short_name(stage) for stage in packaged]


@pytest.mark.ovos(skills=[Puppet], config=device("converse adapt_high fallback_low"))
def test_a_configured_list_is_the_devices(voice):
    assert not voice.say("do the thing").matched


@pytest.mark.ovos_requires("ovos-core>=2")
@pytest.mark.ovos(skills=[Puppet], config=device("padacioso_high"))
def test_a_configured_lists_plugins_are_loaded(voice):
    assert voice.say("do the thing").stage == "padacioso-high"


@pytest.mark.ovos(skills=[Puppet], config=device("adapt_high ovos-absent-plugin-high"))
def test_a_miss_says_what_was_left_out(voice, request):
    voice.say("do the thing")
    lines = list(request.node.stash[WATCH].transcripts[0].lines(with_messages=False))
    assert lines[1:3] == [
        "    no stage matched; tried adapt",
        "    left out: absent (not installed)",
    ]


@pytest.mark.ovos_requires("ovos-m2v-pipeline")
def test_a_model_is_used_only_if_it_is_on_the_disk(tmp_path):
    assert choose(None, [], {}).left_out == {"m2v": "needs a download"}
    local = {"intents": {"ovos-m2v-pipeline": {"model": str(tmp_path)}}}
    assert "adapt-high m2v-high ocp-medium" in names(choose(None, [], local))
    assert "m2v-high" in names(choose(["m2v"], [], {}))


@pytest.mark.parametrize(
    ("wanted", "high", "later"),
    [
        (["padatious"], "padatious-high", ""),
        (["padacioso"], "padacioso-high", "padacioso-medium "),
        (["adapt", "padatious"], "adapt-high padatious-high", "adapt-medium adapt-low "),
    ],
)
def test_engine_names_take_the_places_of_the_devices_engines(wanted, high, later):
    assert names(choose(wanted, [], device(RELEASE))) == (
        f"stop-high converse ocp-high {high} ocp-medium fallback-high stop-medium "
        f"{later}common-query fallback-medium fallback-low"
    )


def test_stage_ids_are_the_whole_pipeline():
    assert (
        names(choose(["adapt-low", "converse"], [Oracle], device(RELEASE))) == "adapt-low converse"
    )
    assert choose([], [], {}).stages == []


def test_padacioso_stands_in_for_padatious(monkeypatch):
    without(monkeypatch, "padatious", "adapt", "ocp", "common-query")
    chosen = choose(None, [], device(RELEASE))
    assert names(chosen) == (
        "stop-high converse padacioso-high fallback-high stop-medium padacioso-medium "
        "fallback-medium fallback-low"
    )
    assert chosen.left_out.keys() == {"padatious", "adapt", "ocp", "common-query"}
    assert "padacioso stands in" in chosen.notices[0]


def test_a_list_that_is_no_list():
    with pytest.raises(SetupError, match="a list of stage ids"):
        choose(None, [], {"intents": {"pipeline": "adapt_high"}})


def test_only_the_packaged_list_gains_common_query(monkeypatch):
    stock = device("adapt_high fallback_medium")
    monkeypatch.setattr(pipeline, "packaged_config", lambda: stock)
    assert names(choose(None, [Oracle], {})) == "adapt-high common-query fallback-medium"
    assert names(choose(None, [Oracle], stock)) == "adapt-high fallback-medium"
    assert names(choose(None, [Puppet], {})) == "adapt-high fallback-medium"


@pytest.mark.ovos_requires("ovos-core>=3", "pytest-xdist")
def test_a_run_says_once_that_a_stock_device_would_not_ask(pytester, run):
    pytester.makepyfile("""
        import pytest
        from ovos_workshop.decorators import common_query
        from ovos_workshop.skills import OVOSSkill

        class Oracle(OVOSSkill):
            @common_query()
            def answer(self, phrase, lang):
                return "Forty-two.", 0.9

        @pytest.mark.ovos(skills=[Oracle], pipeline=["padacioso"])
        @pytest.mark.parametrize("n", range(2))
        def test_it(voice, n):
            assert voice.match("what is the meaning of life").intent == "common_query"
    """)
    result = run("-n", "1")
    result.assert_outcomes(passed=2)
    assert result.stdout.str().count("A stock device would not ask") == 1


@pytest.mark.parametrize(
    "stage",
    [
        pytest.param("padatious-high", marks=pytest.mark.ovos(skills=[Player])),
        pytest.param("ocp-high", marks=pytest.mark.ovos(skills=[Player, Radio])),
    ],
)
def test_a_media_skill_lets_ocp_take_another_skills_sentence(voice, stage):
    assert voice.match("play chess").stage == stage


@pytest.mark.ovos(skills=[Puppet])
def test_ocp_takes_talk_of_media_with_no_media_skill_too(voice):
    assert voice.match("i want to hear a podcast").stage == "ocp-medium"
