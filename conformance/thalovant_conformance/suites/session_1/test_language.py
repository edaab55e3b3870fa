import pytest

from thalovant_conformance.drivers.components.audio import SYNTHESISED, AudioOutput
from thalovant_conformance.drivers.components.engines import dispatch_topic
from thalovant_conformance.drivers.components.polled_skills import HANDLED, conversing
from thalovant_conformance.drivers.components.sessions import HELLO, greeter, hear, last_session
from thalovant_conformance.drivers.dialects.outcomes import speeches
from thalovant_conformance.drivers.dialects.polls import listing

clause = pytest.mark.clause
needs = pytest.mark.needs

#: Highest first. `data` stands for the payload's language.
RUNGS = {
    "data": "pt-PT",
    "stt_lang": "de-DE",
    "detected_lang": "fr-FR",
    "request_lang": "es-ES",
    "lang": "it-IT",
}
SIGNALS = {name: tag for name, tag in RUNGS.items() if name != "data"}
BILINGUAL = {"lang": "en-US", "secondary_langs": ["pt-PT"]}
OLA = "bom dia amigo"
BILINGUAL_FILES = {
    "en-US/greet.intent": HELLO,
    "en-US/welcome.dialog": "welcome home",
    "pt-PT/greet.intent": OLA,
    "pt-PT/welcome.dialog": "bem vindo",
}


@pytest.fixture
def polyglot(core):
    """Six enabled languages, a stage that declines, and one that gives the turn to a skill."""
    core.configure({"lang": "en-US", "secondary_langs": list(RUNGS.values())})
    skill = core.skill()
    first, second = core.stage(), core.stage(skill.handles("go"))
    core.use_pipeline(first, second)
    return skill, first, second


def hear_with(core, data=None, **signals):
    payload = {} if data is None else {"lang": data}
    return hear(core, {"session_id": core.session_id, **signals}, **payload)


@clause("SESSION-1/3.2.7/one-language-resolved-at-intake")
@pytest.mark.parametrize("signals", [RUNGS, {}], ids=["conflicting", "none"])
def test_first_stage_is_given_one_tag(core, polyglot, signals):
    _, first, _ = polyglot

    tag = hear_with(core, **signals).one(first.asked).data["lang"]

    assert tag in ("en-US", *RUNGS.values())


@clause("SESSION-1/3.2.7/language-precedence")
@pytest.mark.parametrize("top", [*RUNGS, "default"])
def test_highest_rung_present_decides(core, polyglot, top):
    _, first, _ = polyglot
    present = dict(list(RUNGS.items())[[*RUNGS, "default"].index(top) :])

    hear_with(core, **present).one(first.asked, lang=RUNGS.get(top, "en-US"))


# No case has a payload language that is not enabled: PIPELINE-1 has that one passed through.
UNUSABLE = {
    "empty": ({"data": "", "stt_lang": "", "lang": "it-IT"}, "it-IT"),
    "none-enabled": ({"stt_lang": "ko-KR", "lang": "ja-JP"}, "en-US"),
}


@clause("SESSION-1/3.2.7/unusable-rung-skipped")
@pytest.mark.parametrize(("signals", "expected"), UNUSABLE.values(), ids=UNUSABLE)
def test_unusable_rung_is_passed_over(core, polyglot, signals, expected):
    _, first, _ = polyglot

    hear_with(core, **signals).one(first.asked, lang=expected)


@clause("SESSION-1/3.2.7/resolved-tag-travels")
@pytest.mark.parametrize("signals", [RUNGS, SIGNALS], ids=["payload", "session"])
def test_later_stages_and_the_dispatch_get_the_same_tag(core, polyglot, signals):
    skill, first, second = polyglot

    trace = hear_with(core, **signals)

    tag = trace.one(first.asked).data["lang"]
    trace.one(second.asked, lang=tag)
    trace.one(skill.ran, lang=tag)


@clause("SESSION-1/3.2.7/never-match-in-second-language")
def test_miss_is_not_retried_in_another_language(core, polyglot):
    _, first, second = polyglot
    second.answer = None

    trace = hear_with(core, lang="it-IT", secondary_langs=["pt-PT", "en-US"])

    assert trace.one(second.asked).data["lang"] == trace.one(first.asked).data["lang"]


@clause("SESSION-1/3.2.7/consumer-does-not-rederive-language")
def test_engine_matches_in_the_language_that_it_is_given(core, engine):
    core.configure(BILINGUAL)
    portuguese = engine.teach("alimenta minha zebra", "alimentar", lang="pt-PT")
    english = dict.fromkeys(SIGNALS, "en-US")

    match = engine.ask("alimenta minha zebra", data={"lang": "pt-PT"}, **english)

    assert dispatch_topic(match) == portuguese.topic


@clause("SESSION-1/3.2.7/resolution-leaves-signals-unchanged")
def test_payload_language_does_not_overwrite_the_preference(core, polyglot):
    skill, _, _ = polyglot

    trace = hear_with(core, data="pt-PT", lang="it-IT")

    assert trace.one(skill.ran).session["lang"] == "it-IT"
    assert last_session(trace)["lang"] == "it-IT"


@clause("SESSION-1/3.2.7/no-signal-assumed-present")
def test_round_runs_with_any_one_signal_or_none(core):
    skill = greeter(core)

    for signal in ({}, *({name: "en-US"} for name in (*RUNGS, "output_lang"))):
        hear_with(core, **signal).one(skill.ran)


@clause("SESSION-1/3.2.7/no-signal-assumed-present")
@pytest.mark.parametrize("tag", ["pt-PT", "en-US"], ids=["foreign", "deployments"])
def test_round_runs_with_secondary_languages_alone(core, tag):
    skill = greeter(core)

    hear_with(core, secondary_langs=[tag]).one(skill.ran)


@clause("SESSION-1/3.2.7/no-signal-assumed-present")
def test_conversation_goes_on_with_no_signal(core):
    skill = conversing(core)
    session = core.session(**listing(skill))
    del session["lang"]

    hear(core, session).one(HANDLED)


@clause("SESSION-1/3.2.7/signals-not-assumed-equal")
def test_round_runs_when_all_signals_differ(core, polyglot):
    skill, _, _ = polyglot

    hear_with(core, **RUNGS, output_lang="en-US").one(skill.ran)


@clause("SESSION-1/3.2.5/request-lang-is-no-guarantee")
def test_hint_yields_to_the_payload(core, polyglot):
    skill, first, _ = polyglot

    trace = hear_with(core, data="pt-PT", request_lang="es-ES")

    trace.one(first.asked, lang="pt-PT")
    trace.one(skill.ran)


@clause("SESSION-1/3.2.5/request-lang-does-not-override-observations")
@needs("session:stt_lang")
def test_observations_survive_a_hint_against_them(core, polyglot):
    skill, _, _ = polyglot

    session = hear_with(core, **SIGNALS).one(skill.ran).session

    assert (session["stt_lang"], session["detected_lang"]) == ("de-DE", "fr-FR")


@clause("SESSION-1/3/observation-fields-describe-current-utterance")
@needs("session:stt_lang")
@pytest.mark.one_session("only the default session is remembered")
def test_new_observations_replace_the_stored_ones(core, polyglot):
    skill, _, _ = polyglot
    names = ("stt_lang", "request_lang", "detected_lang")
    hear(core, {"session_id": "default", **dict.fromkeys(names, "pt-PT")})

    trace = hear(core, {"session_id": "default", **dict.fromkeys(names, "de-DE")})

    assert [trace.one(skill.ran).session[name] for name in names] == ["de-DE"] * 3


@pytest.fixture
def bilingual_skill(core):
    from ovos_workshop.skills import OVOSSkill

    class Bilingual(OVOSSkill):
        def initialize(self):
            self.register_intent_file("greet.intent", self.greet)

        def greet(self, message):
            core.note("@greeted", message.data)
            self.speak_dialog("welcome")

    core.configure(BILINGUAL)
    return core.load(Bilingual, files=BILINGUAL_FILES)


def spoken(trace):
    return [(speech.data["utterance"], speech.data["lang"][:2]) for speech in speeches(trace)]


@clause("SESSION-1/3.2.8/data-lang-independent-of-session")
@pytest.mark.usefixtures("bilingual_skill")
def test_portuguese_payloads_are_portuguese_in_an_english_session(core):
    core.say(OLA, lang="en-US", data={"lang": "pt-PT"}).one("@greeted")


@clause("SESSION-1/3.2.8/data-lang-independent-of-session")
def test_portuguese_speech_is_portuguese_in_an_english_session(bench):
    audio = AudioOutput(bench, serves_all=True)

    trace = audio.speak("olá", {"lang": "pt-PT"}, session_id=bench.session_id, lang="en-US")

    assert str(trace.one(SYNTHESISED).data["lang"]).lower() == "pt-pt"


@clause("SESSION-1/3.2.3/no-output-lang-answers-in-utterance-language")
@pytest.mark.usefixtures("bilingual_skill")
def test_answer_is_in_the_language_of_the_utterance(core):
    trace = core.say(OLA, lang="en-US", data={"lang": "pt-PT"})

    assert spoken(trace) == [("bem vindo", "pt")]


@clause("SESSION-1/3.2.3/render-in-output-lang")
@pytest.mark.usefixtures("bilingual_skill")
def test_answer_is_in_the_wanted_language(core):
    assert spoken(core.say(OLA, lang="pt-PT", output_lang="en-US")) == [("welcome home", "en")]


@clause("SESSION-1/3.2.3/divergence-recorded-in-data-lang")
@pytest.mark.usefixtures("bilingual_skill")
def test_answer_in_another_language_than_wanted_says_so(core):
    assert spoken(core.say(OLA, lang="pt-PT", output_lang="de-DE")) == [("bem vindo", "pt")]


@clause("SESSION-1/3.2.7/never-match-in-second-language")
@pytest.mark.one_session("the session plays no part in it")
def test_no_setting_makes_a_miss_be_retried_in_another_language(core):
    core.configure({**BILINGUAL, "intents": {"multilingual_matching": True}})
    stage = core.stage()

    assert [asked.data["lang"] for asked in core.say(HELLO).some(stage.asked)] == ["en-US"]


@clause("SESSION-1/3.2.7/resolved-tag-travels")
@pytest.mark.one_session("the session plays no part in it")
def test_polled_skill_is_told_the_tag_that_the_stages_get(core):
    core.configure(BILINGUAL)
    stage = core.stage()
    talker = conversing(core, lambda utterances, lang: core.note("@polled", {"lang": lang}))

    # Upstream's detectors report at the top of the context.
    trace = core.say(OLA, context={"detected_lang": "pt-PT"}, **listing(talker))

    told = {polled.data["lang"] for polled in trace.some("@polled")}
    assert told == {trace.one(stage.asked).data["lang"]}


@pytest.mark.parametrize(
    ("data", "observed"),
    [
        pytest.param(
            {"lang": "pt-PT"},
            {},
            id="payload",
            marks=clause("SESSION-1/3.2.5/request-lang-is-no-guarantee"),
        ),
        pytest.param(
            {},
            {"detected_lang": "pt-PT"},
            id="detector",
            marks=clause("SESSION-1/3.2.5/request-lang-does-not-override-observations"),
        ),
    ],
)
@pytest.mark.one_session("the session plays no part in it")
def test_hint_yields_when_it_is_repeated_where_older_cores_look(core, polyglot, data, observed):
    _, first, _ = polyglot
    signals = {"request_lang": "es-ES", **observed}
    session = {"session_id": core.session_id, **signals}

    trace = core.say(HELLO, session=session, data=data, context=signals)

    assert trace.one(first.asked).data["lang"] != "es-ES"


def spoken_from_each_depth(core, **session):
    """A handler says one dialog from inside ever more nested helper functions."""
    from ovos_workshop.skills import OVOSSkill

    class Nested(OVOSSkill):
        def initialize(self):
            self.register_intent_file("greet.intent", self.greet)

        def greet(self, message):
            for depth in range(9):
                self.descend(depth)

        def descend(self, depth):
            return self.descend(depth - 1) if depth else self.speak_dialog("welcome")

    core.configure(BILINGUAL)
    core.load(Nested, files=BILINGUAL_FILES)
    return set(spoken(core.say(OLA, lang="pt-PT", **session)))


@clause("SESSION-1/3.2.3/no-output-lang-answers-in-utterance-language")
@pytest.mark.one_session("the session plays no part in it")
def test_answer_from_a_nested_helper_is_in_the_language_of_the_utterance(core):
    assert sorted({text for text, _ in spoken_from_each_depth(core)}) == ["bem vindo"]


@clause("SESSION-1/3.2.3/divergence-recorded-in-data-lang")
@pytest.mark.one_session("the session plays no part in it")
def test_answer_from_a_nested_helper_is_labelled_with_its_own_language(core):
    said = spoken_from_each_depth(core, output_lang="de-DE")

    assert said
    assert sorted(said - {("bem vindo", "pt"), ("welcome home", "en")}) == []
