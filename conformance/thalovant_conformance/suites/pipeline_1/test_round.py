"""What a plugin is given, and which of the answers wins (sections 4, 5.3, 5.4 and 6)."""

from dataclasses import replace

import pytest

from thalovant_conformance.drivers.dialects.outcomes import asked, traffic, unmatched

clause = pytest.mark.clause
needs = pytest.mark.needs

has_manifest = needs("module:ovos_core.intent_services.manifest")
#: Canonical BCP-47, but not of the usual language-REGION form, or with a neighbour in CLDR.
ODD_TAGS = ["ar", "kab", "tl", "es-419", "zh-Hant-TW"]


@pytest.fixture
def core(core):
    """SESSION-1 has a language passed over unless the deployment enables it."""
    core.configure({"secondary_langs": ["de-DE", "it-IT", "pt-PT"]})
    return core


def without_lang(core, **options):
    message = core.utterance("hello", **options)
    message.data.pop("lang", None)
    return message


def langs(trace):
    return [note.data["lang"] for note in trace.some("@*.asked")]


def require_slots(core, claim):
    registration = {
        "skill_id": claim.skill_id,
        "intent_name": claim.intent,
        "lang": "en-US",
        "samples": ["play", "play {query} in {room}"],
        "required_slots": ["query", "room"],
    }
    core.emit("ovos.intent.register.template", registration, skill_id=claim.skill_id)


@clause("PIPELINE-1/4/entry-lang-passed-through")
def test_entry_language_outranks_the_sessions(core):
    core.stage()

    assert langs(core.say("hallo", lang="en-US", data={"lang": "de-DE"})) == ["de-DE"]


@clause("PIPELINE-1/4/entry-lang-passed-through")
@pytest.mark.parametrize("place", ["session", "context"])
def test_entry_language_outranks_the_hints(core, place):
    core.stage()
    hints = dict.fromkeys(("stt_lang", "request_lang", "detected_lang"), "it-IT")
    options = hints if place == "session" else {"context": hints}

    assert langs(core.say("hallo", data={"lang": "de-DE"}, **options)) == ["de-DE"]


@clause("PIPELINE-1/4/entry-lang-passed-through")
@pytest.mark.one_session("The tag travels in the payload.")
@pytest.mark.parametrize("tag", ODD_TAGS)
def test_tag_of_any_shape_is_passed_through(core, tag):
    core.configure({"secondary_langs": ODD_TAGS})
    core.stage()

    # As from a listener, which names the decoder's language in the context too.
    assert langs(core.say("hello", data={"lang": tag}, context={"stt_lang": tag})) == [tag]


@clause("PIPELINE-1/4/lang-resolved-from-session")
@pytest.mark.parametrize("field", ["lang", "stt_lang"])
def test_language_comes_from_the_session(core, field):
    core.stage()

    trace = core.say(without_lang(core, session={"session_id": core.session_id, field: "pt-PT"}))

    assert langs(trace) == ["pt-PT"]


@clause("PIPELINE-1/4/lang-defaults-to-deployment")
def test_language_defaults_to_the_deployments(core):
    core.configure({"lang": "fr-FR"})
    core.stage()

    trace = core.say(without_lang(core, session={"session_id": core.session_id}))

    assert langs(trace) == ["fr-FR"]


@clause("PIPELINE-1/4/one-lang-for-all-plugins")
def test_language_is_settled_once(core):
    def meddle(utterances, lang, message):
        message.context["session"]["lang"] = message.data["lang"] = "it-IT"

    core.stage(meddle), core.stage(), core.stage()

    first, *rest = langs(core.say(without_lang(core, lang="pt-PT", stt_lang="de-DE")))

    assert rest == [first, first]


@clause("PIPELINE-1/4/lang-never-empty")
@pytest.mark.parametrize("lang", [None, ""], ids=["null", "empty"])
def test_language_is_never_empty(core, lang):
    core.stage()

    assert langs(core.say("hello", data={"lang": lang})) == ["en-US"]


@clause("PIPELINE-1/4/lang-never-empty")
def test_language_is_not_empty_when_nothing_names_one(core):
    core.stage()

    trace = core.say(without_lang(core, session={"session_id": core.session_id}))

    assert all(langs(trace))


@clause("PIPELINE-1/4/session-argument-is-utterance-session")
def test_plugin_gets_the_utterances_session(core):
    stage = core.stage()

    session = core.say("hello", site_id="attic", time_format="full").one(stage.asked).session

    assert session["session_id"] == core.session_id
    assert (session["site_id"], session["time_format"]) == ("attic", "full")


@clause("PIPELINE-1/6.3/plugins-get-the-same-input")
def test_one_plugin_cannot_alter_the_next_ones_input(core):
    core.stage(lambda utterances, lang, message: utterances.append("three"))
    second = core.stage()

    assert sorted(core.say(["one", "two"]).one(second.asked).data["utterances"]) == ["one", "two"]


@clause("PIPELINE-1/4.1/no-cross-plugin-ranking")
def test_confidence_is_not_compared(core, claim, rival):
    core.stage(replace(claim, slots={"conf": "0.1", "confidence": "0.1"}))
    core.stage(replace(rival, slots={"conf": "1.0", "confidence": "1.0"}))

    trace = core.say("hello")

    trace.one(claim.topic)
    trace.none(rival.topic)


@clause("PIPELINE-1/6.2/first-surviving-match-wins")
@pytest.mark.parametrize(
    "flaw", ["denied-skill", "denied-intent", "malformed", pytest.param("slot", marks=has_manifest)]
)
def test_first_surviving_match_ends_the_round(core, claim, rival, flaw):
    def without_utterance(utterances, lang, message):
        return replace(flawed.as_match(utterances, message), utterance="")

    flawed = core.skill().handles("flawed")
    filtered = core.stage(without_utterance if flaw == "malformed" else flawed)
    winner, _ = core.stage(claim), core.stage(rival)
    if flaw == "slot":
        require_slots(core, flawed)
    denials = {
        "denied-skill": {"blacklisted_skills": [flawed.skill_id]},
        "denied-intent": {"blacklisted_intents": [flawed.topic]},
    }

    trace = core.say("hello", **denials.get(flaw, {}))

    trace.one(claim.topic)
    assert asked(trace) == [filtered.id, winner.id]


@clause("PIPELINE-1/6.2/no-survivor-emits-unmatched")
def test_no_survivor_is_unmatched(core, claim):
    core.stage(), core.stage(claim)

    trace = core.say("hello", blacklisted_skills=[claim.skill_id])

    trace.one("ovos.intent.unmatched")
    trace.none(claim.topic, "ovos.intent.handler.*")


@clause("PIPELINE-1/6.2/plugin-exception-is-a-decline")
def test_raising_plugin_has_declined(core, claim):
    core.stage(RuntimeError("jammed")), core.stage(claim)

    trace = core.say("hello")

    trace.one(claim.topic)
    trace.none("ovos.intent.handler.error")


@clause("PIPELINE-1/6.2/plugin-exception-logged")
def test_raising_plugin_is_logged(core):
    core.stage(RuntimeError("jammed"))

    assert any("jammed" in line.data["text"] for line in core.say("hello").all("@log"))


@clause("PIPELINE-1/6.2/circuit-breaker")
def test_plugin_that_always_raises_is_dropped(core):
    broken = core.stage(RuntimeError("jammed"))

    turns = [asked(core.say("hello", pipeline=[broken])) for _ in range(21)]

    assert turns[0] == [broken.id]
    assert turns[-1] == []


@clause("PIPELINE-1/5.3/denied-skill-is-a-decline")
@pytest.mark.parametrize("owner", ["skill", "plugin"])
def test_match_for_a_denied_skill_is_a_decline(core, rival, owner):
    stage, _ = core.stage(), core.stage(rival)
    skill = core.skill(skill_id=stage.id if owner == "plugin" else "")
    claim = stage.answer = skill.handles("first", session_edits={"time_format": "full"})

    trace = core.say("hello", blacklisted_skills=["other.test", skill], time_format="half")

    assert trace.one(rival.topic).session["time_format"] == "half"
    trace.none(claim.topic)


@clause("PIPELINE-1/5.4/denied-intent-is-a-decline")
def test_match_for_a_denied_intent_is_a_decline(core):
    skill = core.skill()
    denied, sibling = skill.handles("first"), skill.handles("second")
    core.stage(denied), core.stage(sibling)

    trace = core.say("hello", blacklisted_intents=["other.test:second", denied.topic])

    trace.one(sibling.topic)
    trace.none(denied.topic)


@clause("PIPELINE-1/5.3/denied-match-silent")
@pytest.mark.parametrize("field", ["blacklisted_skills", "blacklisted_intents"])
def test_denied_match_is_dropped_in_silence(core, claim, field):
    stage = core.stage()
    denial = {field: [claim.topic if "intents" in field else claim.skill_id]}
    declined = core.say("hello", **denial)
    stage.answer = claim

    trace = core.say("hello", **denial)

    trace.one(stage.asked)
    assert traffic(trace) == traffic(declined)


@clause("PIPELINE-1/5.4/bare-entry-not-broadened")
def test_bare_intent_name_denies_nothing(core, claim):
    core.stage(claim)

    core.say("hello", blacklisted_intents=[claim.intent]).one(claim.topic)


@clause("PIPELINE-1/5.4/denial-spans-languages")
@pytest.mark.parametrize("lang", ["en-US", "de-DE"])
def test_denial_holds_in_every_language(core, claim, lang):
    core.stage(claim)

    core.say("hello", lang=lang).one(claim.topic)
    core.say("hello", lang=lang, blacklisted_intents=[claim.topic]).none(claim.topic)


@clause("PIPELINE-1/6.2/missing-required-slot-is-a-decline")
@has_manifest
def test_match_without_a_required_slot_is_a_decline(core, claim, rival):
    stage, _ = core.stage(), core.stage(rival)
    require_slots(core, claim)

    for slots in ({}, {"query": "jazz"}, {"room": "attic"}):
        stage.answer = replace(claim, slots=slots)
        trace = core.say("hello")

        trace.one(rival.topic)
        trace.none(claim.topic)
    stage.answer = replace(claim, slots={"query": "jazz", "room": "attic"})
    core.say("hello").one(claim.topic)


@clause("PIPELINE-1/6.2/required-slot-rejection-silent")
@has_manifest
def test_match_without_a_required_slot_is_dropped_in_silence(core, claim):
    stage = core.stage()
    require_slots(core, claim)
    declined = core.say("hello")
    stage.answer = claim

    trace = core.say("hello")

    unmatched(trace)
    assert traffic(trace) == traffic(declined)


@clause("PIPELINE-1/6.1/context-decrement-once-per-round")
@needs("session:intent_context")
def test_context_ages_once_a_round(core, claim):
    def entry(turns):
        return {"value": "tea", "turns_remaining": turns}

    def turns(message):
        return {key: e["turns_remaining"] for key, e in message.session["intent_context"].items()}

    _, stage = core.stage(), core.stage()
    assert turns(core.say("hello", intent_context={"old": entry(3)}).end) == {"old": 2}

    edits = {"intent_context": {"old": entry(3), "new": entry(3)}}
    stage.answer = replace(claim, session_edits=edits)
    trace = core.say("hello", intent_context={"old": entry(3)})

    assert turns(trace.one(claim.topic)) == turns(trace.end) == {"old": 2, "new": 3}
    stage.answer = None
    assert turns(core.say_next("hello").end) == {"old": 1, "new": 2}


@clause("PIPELINE-1/4/session-argument-is-utterance-session")
@pytest.mark.one_session("the language is written alike to either kind")
def test_plugin_gets_the_sessions_own_language_beside_the_utterances(core):
    stage = core.stage()

    given = core.say("hello", lang="de-DE", data={"lang": "pt-PT"}).one(stage.asked)

    assert given.session["lang"].lower() == "de-de"


@clause("PIPELINE-1/4/one-lang-for-all-plugins")
@pytest.mark.one_session("The languages to try come from the configuration.")
def test_language_is_settled_once_where_several_may_match(core):
    core.configure({"intents": {"multilingual_matching": True}})
    core.stage(), core.stage()

    assert sorted(set(langs(core.say("hello")))) == ["en-US"]


@clause("PIPELINE-1/4/lang-defaults-to-deployment")
def test_language_of_an_earlier_utterance_is_no_default(core):
    core.stage()
    bare = {"session_id": core.session_id}
    core.say("hallo", session=dict(bare), data={"lang": "de-DE"})

    assert langs(core.say(without_lang(core, session=dict(bare)))) == ["en-US"]
