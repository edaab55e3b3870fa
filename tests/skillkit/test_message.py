import threading
from types import SimpleNamespace

import pytest
from ovos_bus_client.message import Message
from pyee import EventEmitter

import thalovant_skillkit as kit
from thalovant_skillkit.bus import wait_for_response
from thalovant_skillkit.testing import MONTREAL, FakeBus, message


def shaped(data=None, context=None):
    return SimpleNamespace(data=data, context=context)


def test_utterances_come_in_order_trimmed_and_once():
    heard = shaped({"utterances": ["c", 3, " a"], "query": "b", "phrase": " a ", "utterance": " "})
    assert kit.utterances(heard) == ["a", "b", "c"]
    assert kit.utterance(heard) == "a"
    assert kit.utterances(shaped({"utterances": "one sentence"})) == ["one sentence"]


@pytest.mark.parametrize("odd", [None, "text", shaped([1], "x"), shaped({}, {"session": "id"})])
def test_any_shape_reads_as_empty(odd):
    assert (kit.utterance(odd), kit.data_of(odd), kit.session_of(odd)) == ("", {}, {})
    assert (kit.message_lang(odd, None), kit.location(odd)) == ("en-US", None)


def test_language_order_and_a_number_is_passed_over():
    heard = shaped({"lang": "pt_br"}, {"lang": "fr", "session": {"lang": "de-de"}})
    assert kit.message_lang(heard) == "pt-BR"
    heard.data["lang"] = 7
    assert kit.message_lang(heard) == "fr"
    heard.context["lang"] = ""
    assert kit.message_lang(heard) == "de-DE"
    assert kit.message_lang(shaped(), "it-it") == "it-IT"


def test_standardize():
    tags = {"en_us": "en-US", "zh-hant-tw": "zh-Hant-TW", "iw": "he", "tl": "fil", "pt": "pt"}
    tags |= {None: "en-US", "not a tag": "not a tag"}
    assert {tag: kit.standardize(tag) for tag in tags} == tags


def test_context_value_goes_key_by_key_and_keeps_false():
    heard = shaped({"a": 0, "b": "data"}, {"a": [], "b": False})
    assert kit.context_value(heard, "missing", "a", "b") == 0
    assert kit.context_value(heard, "b") is False
    assert kit.context_value(heard, "missing", default="none") == "none"
    assert kit.context_of(heard) is heard.context


def test_location():
    assert kit.location(shaped({"location": MONTREAL})) is MONTREAL
    assert kit.location(shaped({"location": MONTREAL}, {"location": "home"})) is None


def test_the_message_builder():
    built = message("hi", site_id="hall", location=MONTREAL, context={"site_id": "attic"}, n=1)
    assert isinstance(built, Message)
    assert built.data == {"utterance": "hi", "utterances": ["hi"], "n": 1}
    assert built.context == {"lang": "en-US", "site_id": "attic", "location": MONTREAL}
    assert (message(lang=None).data, message(lang=None).context) == ({"utterance": ""}, {})


def test_the_fake_bus_records_and_delivers_nothing():
    bus, delivered = FakeBus(), []
    bus.once("speak", delivered.append)
    bus.emit(Message("speak", {"utterance": "a"}))
    bus.emit(Message("ovos.utterance.speak", {"utterance": "b", "utterance_ssml": "<speak/>"}))
    assert bus.wait_for_response(Message("ask")) is None
    assert (bus.spoken(), bus.spoken_ssml(), delivered) == (["a", "b"], [None, "<speak/>"], [])
    assert len(bus.of_type("ask")) == 1
    bus.remove("speak", delivered.append)
    assert bus.handlers == {"speak": []}


@pytest.mark.parametrize(
    ("value", "priority"),
    [(91, 91), ("100", 100), (95.0, 95)]
    + [(bad, 7) for bad in (90, 101, 95.9, float("inf"), float("nan"), "soon", None, [], True)],
)
def test_resolve_priority(value, priority):
    assert kit.resolve_priority({"fallback_priority": value}, 7) == priority


def test_resolve_priority_without_settings_or_in_another_band():
    assert kit.resolve_priority(None, 98) == 98
    assert kit.resolve_priority({"fallback_priority": 3}, 98, band=(0, 6)) == 3


class Bus:
    def __init__(self, provider):
        self.events = EventEmitter()
        self.on, self.remove = self.events.on, self.events.remove_listener
        self.emit = lambda asked: provider(self, asked)

    def answer(self, **data):
        self.events.emit("answer", Message("answer", data))

    def ask(self, request_id, timeout=30):
        return wait_for_response(
            self,
            Message("ask", {"id": request_id}),
            "answer",
            matches=lambda reply: reply.data["id"] == request_id,
            timeout=timeout,
        )


def test_two_rooms_each_get_their_own_reply():
    both_asked, replies = threading.Barrier(2), {}

    def provider(bus, asked):
        if both_asked.wait(30) == 0:
            bus.answer(id="hall", n=1)
            bus.answer(id="hall", n=2)
            bus.answer(id="attic", n=3)

    bus = Bus(provider)
    attic = threading.Thread(target=lambda: replies.update(attic=bus.ask("attic").data["n"]))
    attic.start()
    replies["hall"] = bus.ask("hall").data["n"]
    attic.join()
    assert replies == {"hall": 1, "attic": 3}
    assert bus.events.listeners("answer") == []


def test_unrelated_replies_end_in_none():
    bus = Bus(lambda bus, asked: bus.answer(id="other"))
    assert bus.ask("mine", timeout=0.01) is None
    assert bus.events.listeners("answer") == []


def test_time_spent_emitting_counts(monkeypatch):
    now = [0]
    monkeypatch.setattr("thalovant_skillkit.bus.time", SimpleNamespace(monotonic=lambda: now[0]))

    def slow(bus, asked):
        now[0] = 31
        bus.answer(id="mine")

    assert Bus(slow).ask("mine") is None


@pytest.mark.parametrize(
    ("provider", "error"),
    [(lambda bus, asked: bus.answer(), KeyError), (lambda bus, asked: 1 / 0, ZeroDivisionError)],
)
def test_predicate_and_transport_errors_reach_the_caller(provider, error):
    bus = Bus(provider)
    with pytest.raises(error):
        bus.ask("mine")
    assert bus.events.listeners("answer") == []


@pytest.mark.parametrize("timeout", [0, -1, float("inf"), float("nan"), None])
def test_bad_timeouts(timeout):
    with pytest.raises(ValueError, match="timeout"):
        Bus(None).ask("mine", timeout)
