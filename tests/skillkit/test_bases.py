"""The base classes on a live bus. This file also runs on Workshop 8, so it needs no core."""

import os
import runpy
import sys
import threading
from copy import deepcopy
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import pytest
from ovos_bus_client.message import Message
from ovos_bus_client.session import SessionManager
from ovos_workshop.decorators.ocp import ocp_search
from ovos_workshop.skills.ovos import OVOSSkill

from thalovant_skillkit import register_once, speech
from thalovant_skillkit import skill as bases
from thalovant_skillkit._runtime import upstream
from thalovant_skillkit.ssml import pause, say, spell
from thalovant_skillkit.testing import FakeBus, message

SKILL_ID = "garden.tests"
TOPIC = "speak" if int(version("ovos-workshop").split(".")[0]) < 9 else "ovos.utterance.speak"
FILES = {
    "en-US/dialog/joke.dialog": "Why {who}? One.\nWhy {who}? Two.",
    "en-US/dialog/joke.ssml": "Why {who}? <break/> One.\nWhy {who}? <break/> Two.",
    "fr-FR/dialog/joke.dialog": "Pourquoi {who} ?",
    "en-US/dialog/code.dialog": "Q&A code {code}",
    "en-US/dialog/count.dialog": "one\ntwo\nthree\nfour\nfive\nsix\nseven",
    "en-US/dialog/hello.dialog": "(Hi|Hello) [there] {who}",
    "en-US/dialog/hello.ssml": "<s>Hi {who}</s>",
    "en-US/dialog/saved.dialog": "\ufeff# saved by Notepad\r\nSaved\r\n",
    "en-US/dialog/tagged.dialog": "Wait<break/>now",
    "en-US/dialog/broken.dialog": "Fine {who}",
    "en-US/dialog/broken.ssml": "<s>Fine {who}",
    "en-US/dialog/poem.dialog": "A\\nB {who.real}",
    "en-US/vocab/garden.voc": "(garden|yard)",
}


class Plain(bases.ThalovantSkill):
    pass


class Garden(bases.ThalovantFallbackSkill):
    FALLBACK_PRIORITY = 97
    QUESTIONS_ONLY = True

    def can_answer(self, message):
        text, lang = self.utterance(message), self.lang_of(message)
        return self.claims(text, lang) and self.mentions(text, "garden", lang)

    def reply(self, utterance, lang, context):
        return self.dialog("joke", lang, {"who": "me"}) if "garden" in utterance else None


@pytest.fixture
def load(skill_harness, tmp_path):
    for name, text in FILES.items():
        path = tmp_path / "locale" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())

    def start(base=Plain, **options):
        skill_type = type("Loaded", (base,), {"__module__": __name__})
        skill = skill_harness(
            skill_type, skill_id=SKILL_ID, resources_dir=str(tmp_path), **options
        ).skill
        skill.heard = []
        skill.bus.on(TOPIC, skill.heard.append)
        return skill

    return start


def from_kitchen(text="", lang="en-US", **options):
    context = {"source": "kitchen-speaker", "destination": "skills"}
    session = {"session_id": "kitchen", "lang": lang}
    return message(text, lang=lang, session=session, context=context, **options)


def answering(source, action):
    """Run `action` as a handler of `source` would: OVOS finds the message among the arguments."""
    return action()


def said(skill):
    return [(sent.data["utterance"], sent.data.get("utterance_ssml")) for sent in skill.heard]


def exchange(skill, request, reply_topic):
    replies, arrived = [], threading.Event()
    skill.bus.once(reply_topic, lambda reply: (replies.append(reply), arrived.set()))
    skill.bus.emit(request)
    assert arrived.wait(60), f"nothing on {reply_topic}"
    return replies[0].data


def test_requirement_flags():
    class Online(Plain):
        REQUIRES_NETWORK = REQUIRES_INTERNET = True
        INTERNET_BEFORE_LOAD = False
        NO_INTERNET_FALLBACK = True

    needs = Online.runtime_requirements
    assert [
        (
            getattr(needs, f"requires_{n}"),
            getattr(needs, f"{n}_before_load"),
            getattr(needs, f"no_{n}_fallback"),
        )
        for n in ("network", "internet", "gui")
    ] == [(True, True, False), (True, False, True), (False, False, True)]


def test_the_locale_folder_is_found_up_the_class_hierarchy(tmp_path, monkeypatch):
    for package in ("parent", "child"):
        module = SimpleNamespace(__file__=str(tmp_path / package / "__init__.py"))
        monkeypatch.setitem(sys.modules, package, module)
    (tmp_path / "parent/locale").mkdir(parents=True)
    child = type(
        "Child", (type("Parent", (Plain,), {"__module__": "parent"}),), {"__module__": "child"}
    )
    assert child.locale_dir() == tmp_path / "parent/locale"
    (tmp_path / "child/locale").mkdir(parents=True)
    assert child.locale_dir() == tmp_path / "child/locale"
    child.LOCALE_DIR = "elsewhere"
    assert child.locale_dir() == Path("elsewhere")


def test_settings(load):
    skill = load(settings={"off": False, "zero": 0, "blank": "", "unset": None})
    keys = ("off", "zero", "blank", "unset", "missing")
    assert [skill.setting(key, "default") for key in keys] == [False, 0, "", "default", "default"]


def test_dialog_text(load):
    skill = load()
    assert skill.dialog("joke", "fr-CA", {"who": "moi"}) == "Pourquoi moi ?"
    assert skill.dialog("poem", data={"who": 1}) == "A\nB 1"
    assert skill.dialog("poem", data={"who": "no attribute"}) == "A\\nB {who.real}"
    assert skill.dialog("code") == "Q&A code {code}"
    wordings = {skill.dialog("hello", data={"who": "Al"}) for _ in range(200)}
    assert wordings == {"Hi Al", "Hello Al", "Hi there Al", "Hello there Al"}
    assert skill.mentioned_term("My YARDS", "garden") == "yard"
    assert skill.preview_reply("anything") == ""


def test_speak_to_answers_the_sender_and_leaves_the_message_alone(load):
    speech.speech_topic.cache_clear()
    skill, source, meta = load(), from_kitchen(lang="fr-CA"), {"k": 1}
    before = deepcopy(source.context)
    sent = skill.speak_to(source, spell("ab"), expect_response=True, written="AB", meta=meta)
    assert [heard.data for heard in skill.heard] == [sent.data]
    assert sent.data == {
        "utterance": "ab",
        "utterance_ssml": spell("ab").document,
        "utterance_written": "AB",
        "expect_response": True,
        "lang": "fr-CA",
        "meta": {"k": 1, "skill": SKILL_ID},
    }
    assert (sent.msg_type, sent.context["session"]["session_id"]) == (TOPIC, "kitchen")
    routing = [sent.context[key] for key in ("source", "destination", "skill_id")]
    assert routing == ["kitchen-speaker", "skills", SKILL_ID]
    assert (source.context, meta) == (before, {"k": 1})
    assert skill.speak_to(source, " ") is None
    assert "utterance_written" not in skill.speak_to(source, "a", written="a").data


@pytest.mark.parametrize(("wait", "timeouts"), [(True, [15]), (3, [3]), (False, [])])
def test_waiting_for_speech(load, monkeypatch, wait, timeouts):
    skill, waits = load(), []
    monkeypatch.setattr(
        SessionManager,
        "wait_while_speaking",
        lambda timeout, session: waits.append((timeout, session.session_id, session.is_speaking)),
    )
    skill.speak_to(from_kitchen(), "a", wait=wait)
    assert waits == [(timeout, "kitchen", True) for timeout in timeouts]


def test_speak_to_on_another_base_and_without_a_bus():
    other = SimpleNamespace(skill_id="other", lang="de-DE", bus=FakeBus())
    assert speech.speak_to(other, None, "Hallo").data["lang"] == "de-DE"
    assert other.bus.spoken() == ["Hallo"]
    with pytest.raises(RuntimeError, match="no bus"):
        speech.speak_to(SimpleNamespace(), from_kitchen(), "a")


def test_marked_up_speech_is_the_native_message_plus_one_field(load):
    skill, meta = load(), {"translation_data": {"from": "fr"}}
    answering(from_kitchen(), lambda: OVOSSkill.speak(skill, "a b", True, meta=dict(meta)))
    answering(from_kitchen(), lambda: skill.speak(say("a", pause(), "b"), True, meta=dict(meta)))
    native, ours = skill.heard
    assert ours.data == {**native.data, "utterance_ssml": "<speak>a <break/> b</speak>"}
    assert ours.context == native.context


def test_ssml_passed_as_a_string_is_moved(load):
    skill, text = load(), '<speak>a<break time="1.5s"/>b</speak>'
    skill.speak(text)
    skill.speak_dialog(text)
    skill.speak_to(from_kitchen(), text)
    skill.speak("a <emphasis>b")
    skill.speak("the <p> tag means a < b and c > d")
    assert said(skill) == [("a b", text)] * 3 + [
        ("a b", None),
        ("the <p> tag means a < b and c > d", None),
    ]


@pytest.mark.parametrize("method", ["speak_dialog", "speak_varied_dialog"])
def test_both_forms_come_from_one_line(load, method):
    skill = load()
    for _ in range(2):
        getattr(skill, method)("joke", {"who": "A&B"}, expect_response=True)
    assert sorted(said(skill)) == [
        (f"Why A&B? {n}.", f"<speak>Why A&amp;B? <break/> {n}.</speak>") for n in ("One", "Two")
    ]
    assert skill.heard[0].data["meta"] == {
        "dialog": "joke",
        "data": {"who": "A&B"},
        "skill": SKILL_ID,
    }
    assert skill.heard[0].data["expect_response"] is True


@pytest.mark.parametrize("method", ["speak_dialog", "speak_varied_dialog"])
@pytest.mark.parametrize(
    ("key", "data", "expected"),
    [
        (
            "code",
            {"code": spell("X7")},
            ("Q&A code X7", f"<speak>Q&amp;A code {spell('X7').ssml}</speak>"),
        ),
        ("code", {"code": "<break/>"}, ("Q&A code <break/>", None)),
        ("code", {"code": 7}, ("Q&A code 7", None)),
        ("broken", {"who": "Al"}, ("Fine Al", None)),
        ("saved", None, ("Saved", None)),
        ("tagged", None, ("Wait now", "<speak>Wait<break/>now</speak>")),
    ],
)
def test_spoken_dialogs(load, method, key, data, expected):
    skill = load()
    getattr(skill, method)(key, data)
    assert said(skill) == [expected]


@pytest.mark.ovos_allow_errors
def test_a_missing_dialog_gives_its_name(load):
    skill = load()
    skill.speak_dialog("no.such")
    skill.speak_varied_dialog("no.such")
    assert said(skill) == [("no such", None)] * 2
    assert skill.dialog("no.such") == "no.such"


def test_when_the_twin_is_left_out(load):
    skill, data = load(), {"who": "x"}
    answering(from_kitchen(lang="fr-FR"), lambda: skill.speak_dialog("joke", data))
    skill.speak_dialog("joke", data, render_callback=lambda text, lang: f"Other words {lang}")
    skill.speak_dialog("joke", data, render_callback=lambda text, lang: str(text))
    skill.speak_varied_dialog("hello", data)
    french, reworded, unchanged, grouped = said(skill)
    assert (french, reworded) == (("Pourquoi x ?", None), ("Other words en-US", None))
    assert "<break/>" in unchanged[1]
    assert grouped in [
        (f"{hi}{there} x", None) for hi in ("Hi", "Hello") for there in ("", " there")
    ]


@pytest.mark.skipif(TOPIC == "speak", reason="Workshop 8 reads no overrides for dialogs")
def test_an_operators_override_is_spoken_without_the_twin(load):
    skill = load()
    override = Path(os.environ["XDG_DATA_HOME"], "mycroft/resources", SKILL_ID, "en-GB/joke.dialog")
    override.parent.mkdir(parents=True)
    override.write_text("No jokes, {who}")
    for speak in (skill.speak_dialog, skill.speak_varied_dialog):
        answering(from_kitchen(lang="en-GB"), lambda speak=speak: speak("joke", {"who": "Al"}))
    assert said(skill) == [("No jokes, Al", None)] * 2


def test_a_varied_dialog_uses_every_line_before_repeating(load):
    skill = load()
    lines = upstream.native_dialog_lines(skill, "count")
    assert len(lines) == 7
    for _ in range(2):
        skill.heard.clear()
        for _ in lines:
            skill.speak_varied_dialog("count")
        assert sorted(text for text, _ in said(skill)) == sorted(lines)


def test_the_room_is_found_from_as_deep_as_ovos_finds_it(load):
    skill = load()

    def nested(depth, speak, *arguments):
        return nested(depth - 1, speak, *arguments) if depth else speak(*arguments)

    for call in ((skill.speak, "a"), (skill.speak_dialog, "count")):
        answering(from_kitchen(), lambda call=call: nested(6, *call))
    assert [sent.context["session"]["session_id"] for sent in skill.heard] == ["kitchen"] * 2


@pytest.mark.parametrize(("configured", "priority"), [(None, 97), ("92", 92), (5, 97)])
def test_a_fallback_registers_once(load, configured, priority):
    skill = load(Garden, settings={"fallback_priority": configured})
    assert not register_once(skill, skill.handle_fallback, 91)
    assert not skill.register_thalovant_fallback()
    assert (skill.priority, upstream.fallback_handlers(skill)) == (
        priority,
        [skill.handle_fallback],
    )


def test_a_fallback_speaks_its_reply_or_passes(load):
    skill, topic = load(Garden), f"ovos.skills.fallback.{SKILL_ID}"
    for text, handled in (("what is a yard", False), ("what is a garden", True)):
        request = from_kitchen(text, msg_type=f"{topic}.request")
        assert exchange(skill, request, f"{topic}.response")["result"] is handled
    ((words, markup),) = said(skill)
    assert markup == f"<speak>{words.replace('? ', '? <break/> ')}</speak>"
    assert skill.heard[0].context["session"]["session_id"] == "kitchen"


def test_the_question_gate(load):
    skill = load(Garden)
    texts = ("what is garden", "garden?", "tell me about garden", "what is tea")
    assert [skill.can_answer(message(text)) for text in texts] == [True, True, False, False]
    assert skill.asks("pourquoi le jardin", "fr-CA")
    skill.QUESTIONS_ONLY = False
    assert skill.claims("garden", None)


def test_a_preview_over_the_skill_api_speaks_nothing(load):
    skill, topic = load(Garden), f"{SKILL_ID}.preview_reply"
    request = Message(topic, {"args": ["garden", "fr-FR"], "kwargs": {}})
    assert exchange(skill, request, f"{topic}.response") == {"result": "Pourquoi me ?"}
    assert (skill.preview_reply("tea"), skill.heard) == ("", [])


@pytest.mark.parametrize(
    "base",
    [
        bases.ThalovantConversationalSkill,
        bases.ThalovantConversationalFallbackSkill,
        bases.ThalovantConversationalCommonPlaySkill,
    ],
)
def test_follow_up_turns(load, base):
    class Chatty(base):
        def converse(self, message):
            return bool(self.speak_to(message, self.utterance(message).upper()))

    skill = load(Chatty)
    ping = from_kitchen("more", msg_type=f"{SKILL_ID}.converse.ping", skill_id=SKILL_ID)
    assert exchange(skill, ping, "skill.converse.pong")["can_handle"] is True
    turn = from_kitchen("more", msg_type=f"{SKILL_ID}.converse.request", skill_id=SKILL_ID)
    turn.data["lang"] = "en-US"
    assert exchange(skill, turn, "skill.converse.response")["result"] is True
    assert said(skill) == [("MORE", None)]


@pytest.mark.parametrize(
    "base", [bases.ThalovantCommonPlaySkill, bases.ThalovantConversationalCommonPlaySkill]
)
def test_media_search(load, base):
    class Radio(base):
        @ocp_search()
        def search(self, phrase, media_type):
            return [{"title": self.mentioned_term(phrase, "garden"), "uri": "a.ogg"}]

    query = Message("ovos.common_play.query", {"phrase": "yard sounds"})
    found = exchange(load(Radio), query, "ovos.common_play.query.response")
    assert [result["title"] for result in found["results"]] == ["yard"]


def test_without_upstream_common_play_those_bases_are_none(monkeypatch):
    monkeypatch.setitem(sys.modules, "ovos_workshop.skills.common_play", None)
    module = runpy.run_path(bases.__file__)
    assert module["ThalovantCommonPlaySkill"] is None
    assert module["ThalovantConversationalCommonPlaySkill"] is None
