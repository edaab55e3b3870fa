import pytest


def test_tea_is_announced_when_it_is_ready(voice):
    kitchen = voice.room("kitchen")
    turn = kitchen.say("brew green tea")
    assert (turn.intent, turn.slots) == ("brew", {"kind": "green"})
    assert turn.asking

    assert kitchen.say("yes").dialogs == ["brewing"]
    assert voice.clock.advance(minutes=3).for_session("kitchen").dialogs == ["ready"]


def test_it_asks_which_tea(voice):
    assert voice.say("make tea").dialogs == ["which"]
    assert voice.say("mint").spoken == ["Shall I time your mint tea?"]


@pytest.mark.ovos(settings={"favourite": "white"})
def test_a_favourite_needs_no_asking(voice):
    assert voice.say("make tea").spoken == ["Shall I time your white tea?"]


def test_silence_is_no(voice):
    kitchen = voice.room("kitchen")
    kitchen.say("brew green tea")
    assert kitchen.stay_silent().dialogs == ["cancelled"]


def test_stop_ends_only_this_rooms_tea(voice):
    kitchen, office = voice.room("kitchen"), voice.room("office")
    for room in (kitchen, office):
        room.say("brew black tea")
        room.say("yes")

    assert kitchen.say("stop").stopped == ["tea-skill.example"]

    later = voice.clock.advance(minutes=3)
    assert later.for_session("kitchen").spoken == []
    assert later.for_session("office").spoken == ["Your black tea is ready."]


@pytest.mark.ovos(langs=["en-US", "de-DE"])
def test_german(voice):
    kitchen = voice.room("kitchen", lang="de-DE")
    assert kitchen.say("koche grünen tee").slots == {"kind": "grünen"}
    assert kitchen.say("ja").spoken == ["3 Minuten für grünen Tee."]


def test_other_sentences_are_left_alone(voice):
    assert not voice.match("what time is it").matched
