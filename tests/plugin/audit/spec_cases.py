"""Run by test_spec_rules.py under --ovos-spec: for each rule, a skill that breaks it and one that
keeps it. A case is a function of the skill, the message that it handles, and `bad`."""

from ovos_bus_client.message import Message
from ovos_workshop.skills import OVOSSkill

ID = "case.test"
DISPATCH = f"{ID}:act"
TEMPLATE, KEYWORD = "ovos.intent.register.template", "ovos.intent.register.keyword"
INTENT = {"skill_id": ID, "intent_name": "a", "lang": "en-US"}
SAMPLES = {**INTENT, "samples": ["say {word}"]}
WORD = {"name": "word", "samples": ["word"]}
OWN = {"skill_id": ID}
GUI = {"__from": ID}
PAGE = {**GUI, "page_names": ["SYSTEM_text"]}
SPEAK = "ovos.utterance.speak"


class Skill(OVOSSkill):
    def act(self, message):
        if outgoing := self.case(self, message, self.bad):
            self.bus.emit(outgoing)


def topic(good, wrong):
    return lambda skill, message, bad: message.forward(wrong if bad else good)


def payload(topic, good, **changes):
    return lambda skill, message, bad: message.reply(topic, good | changes if bad else good)


def context(**changes):
    return lambda skill, message, bad: Message(
        "case.event", {}, message.context | (changes if bad else {})
    )


def fresh(topic, data, derive="forward"):
    return lambda skill, message, bad: (
        Message(topic, data, dict(OWN)) if bad else getattr(message, derive)(topic, data)
    )


def speaks(skill, message, bad):
    return skill.speak("one moment") if bad else message.forward("case.thinking")


def speaks_a_value(skill, message, bad):
    skill.speak_dialog("value", {"value": None if bad else 3})


def registers(skill, message, bad):
    skill.register_intent_file("stop.intent" if bad else "halt.intent", skill.act)


def shows(good, **changes):
    def case(skill, message, bad):
        for key, value in (good | changes if bad else good).items():
            skill.gui[key] = value
        skill.gui.show_text("text")

    return case


STOP, CONVERSE, FALLBACK = (f"ovos.{name}.pong" for name in ("stop", "converse", "fallback"))
CAN, RESULT = {**OWN, "can_handle": False, "utterance": "hi"}, {**OWN, "result": False}
ANSWER = {**OWN, "utterance": "why", "answer": "because", "conf": 0.5}

#: By clause: the case, and the topic that it handles if that is not its dispatch.
CASES = {
    "AUDIO-1/4.1/queue-has-one-source": payload("ovos.audio.queue", {"uri": "a"}, audio="YQ=="),
    "AUDIO-1/4.2/play-sound-has-one-source": payload("ovos.audio.play_sound", {"uri": "a"}, uri=""),
    "BRIDGE-1/3.3/site-id-not-overwritten": context(session={"session_id": "den", "site_id": "b"}),
    "COMMON-QUERY-1/11/skill-does-not-speak": (speaks, "ovos.common_query.request"),
    "COMMON-QUERY-1/7.1/conf-accompanies-answer": payload(
        "ovos.common_query.response", ANSWER, conf=80
    ),
    "CONVERSE-1/4.2/no-user-facing-work-in-poll": (speaks, "ovos.converse.ping"),
    "CONVERSE-1/4.2/pong-is-a-reply": (fresh(CONVERSE, RESULT, "reply"), "ovos.converse.ping"),
    "CONVERSE-1/4.2/pong-payload": payload(CONVERSE, RESULT, result="no"),
    "FALLBACK-1/3.1/skill-registers": payload(
        "ovos.fallback.register", {**OWN, "priority": 50}, priority="50"
    ),
    "FALLBACK-1/6.1/pong-is-a-reply": (fresh(FALLBACK, CAN, "reply"), "ovos.fallback.ping"),
    "FALLBACK-1/6.1/pong-payload": payload(FALLBACK, CAN, skill_id="other.test"),
    "GUI-1/3.3/idle-is-never-null": payload("gui.page.show", PAGE, __idle=None),
    "GUI-1/3.4/table-rows-match-columns": shows({"columns": ["a"], "rows": [[1]]}, rows=[[1, 2]]),
    "GUI-1/3.5/images-are-urls-or-data-uris": payload(
        "gui.value.set", {**GUI, "image": "data:image/png;base64,"}, image="/a.png"
    ),
    "GUI-1/4.1/every-message-has-from": payload("gui.clear.namespace", GUI, __from=None),
    "GUI-1/4.1/from-is-own-namespace": payload("gui.clear.namespace", GUI, __from="other.test"),
    "GUI-1/4.1/no-dunder-content-keys": shows({"mine": 1}, __mine=1),
    "GUI-1/4.2/first-page-is-a-template": payload("gui.page.show", PAGE, page_names=["Mine"]),
    "GUI-1/8.1/carry-interaction-session": fresh("gui.page.show", PAGE),
    "INTENT-1/5.1/caller-supplies-every-slot": speaks_a_value,
    "INTENT-3/3/no-colon-in-name-parts": payload(TEMPLATE, SAMPLES, intent_name="a:b"),
    "INTENT-4/3.1/skill-stamps-context": context(skill_id="other.test"),
    "INTENT-4/3.2/intent-identity-fields": payload(TEMPLATE, SAMPLES, lang=None),
    "INTENT-4/5.3/skill-sends-valid-constraints": payload(
        KEYWORD, {**INTENT, "required": [WORD]}, excluded=[WORD]
    ),
    "INTENT-4/6.1/required-slots-declared": payload(
        TEMPLATE, {**SAMPLES, "required_slots": ["word"]}, required_slots=["verb"]
    ),
    "INTENT-4/6.1/template-payload-shape": payload(TEMPLATE, SAMPLES, samples=[]),
    "INTENT-4/7.1/entity-payload-shape": payload(
        "ovos.entity.register",
        {**OWN, "entity_name": "word", "lang": "en-US", "samples": ["a"]},
        samples=["{a}"],
    ),
    "MSG-1/2.1.1/colon-only-in-specified-dispatch-shapes": topic(
        "recognizer_loop:sleep", "my:event"
    ),
    "MSG-1/2.1/no-empty-segment": topic("case.event", "case..event"),
    "MSG-1/3.3/destination-is-one-string": context(destination=["a", "b"]),
    "MSG-1/3.3/no-empty-identifier-emitted": context(source=""),
    "MSG-1/4.1/set-session-within-a-session": fresh("case.event", {}),
    "MSG-1/5.3/no-response-of-a-dispatch-topic": topic("case.done", f"{DISPATCH}.response"),
    "MSG-1/5.3/no-response-of-a-response": topic("case.response", "case.response.response"),
    "PIPELINE-1/7.3/reserved-names-not-registered": registers,
    "PIPELINE-1/9.1.1/utterance-id-kept-after-entry": context(utterance_id="other"),
    "PIPELINE-1/9.6/speak-derived-from-dispatch": fresh(SPEAK, {"utterance": "hi"}),
    "PIPELINE-1/9.6/speak-payload": lambda skill, message, bad: skill.speak(3 if bad else "3"),
    "SESSION-1/6/session-id-non-empty": context(session={"session_id": 7}),
    "STOP-1/4.2/pong-is-a-reply": (fresh(STOP, CAN, "reply"), "ovos.stop.ping"),
    "STOP-1/4.2/pong-payload": payload(STOP, CAN, can_handle=None),
    "ovos-pydantic-models": payload("speak", {"utterance": "hi"}, meta="none"),
}


def pytest_generate_tests(metafunc):
    if "clause" in metafunc.fixturenames:
        metafunc.parametrize("clause", CASES)
        metafunc.parametrize("kind", ["offends", "sound"])


def test_case(skill_harness, clause, kind):
    case, handled = CASES[clause] if isinstance(CASES[clause], tuple) else (CASES[clause], DISPATCH)
    harness = skill_harness(Skill, skill_id=ID)
    harness.skill.case, harness.skill.bad = case, kind == "offends"
    harness.bus.remove_all_listeners(handled)
    harness.bus.on(handled, harness.skill.act)
    routing = {"source": "den", "destination": "skills", "utterance_id": "1", **OWN}
    session = {"session_id": "den", "site_id": "upstairs"}
    harness.bus.emit(Message(handled, {}, {**routing, "session": session}))
