"""Conversations with skills from PyPI. Old stacks hold older releases of the first three."""

import pytest

HELLO = "ovos-skill-hello-world.openvoiceos"
PARROT = "ovos-skill-parrot.openvoiceos"
UNKNOWN = "ovos-skill-fallback-unknown.openvoiceos"
COUNT = "ovos-skill-count.openvoiceos"
RANDOMNESS = "skill-ovos-randomness.openvoiceos"
VOLUME = "ovos-skill-volume.openvoiceos"
ALERTS = "ovos-skill-alerts.openvoiceos"


@pytest.mark.ovos(skills=[HELLO])
class TestHelloWorld:
    def test_an_intent_is_matched_and_spoken_once(self, voice):
        turn = voice.say("how are you")
        assert turn.skill_id == HELLO
        assert turn.stage == "padatious-high"
        assert len(turn.spoken) == len(turn.dialogs) == 1
        assert not turn.asking

    def test_no_match(self, voice):
        turn = voice.say("purple monkey dishwasher")
        assert (turn.matched, turn.skill_id, turn.intent, turn.spoken) == (False, None, None, [])

    @pytest.mark.ovos_requires("ovos-skill-hello-world>=0.6.0a1")
    @pytest.mark.ovos(langs=["en-US", "de-DE"])
    def test_each_room_has_its_language(self, voice):
        german = voice.room("küche", lang="de-DE").say("hallo welt")
        english = voice.say("hello world")
        assert german.dialogs == english.dialogs == ["hello_world"]
        assert german.of_type("speak")[0].data["lang"] == "de-DE"
        assert english.of_type("speak")[0].data["lang"] == "en-US"


@pytest.mark.ovos(skills=[HELLO, UNKNOWN])
def test_a_fallback_takes_what_no_intent_does(voice):
    turn = voice.say("purple monkey dishwasher")
    assert (turn.skill_id, turn.intent, turn.dialogs) == (UNKNOWN, "fallback", ["unknown"])
    assert voice.say("how are you").skill_id == HELLO


@pytest.mark.ovos(skills=[PARROT])
class TestParrot:
    @pytest.mark.ovos_gap("padatious strips the brace that ends a line", when="ovos-padatious<2")
    def test_a_slot(self, voice):
        turn = voice.say("say good morning")
        assert (turn.intent, turn.slots) == ("speak", {"sentence": "good morning"})
        assert turn.spoken == ["good morning"]

    def test_converse_in_one_room_only(self, voice):
        kitchen, office = voice.room("kitchen"), voice.room("office")
        kitchen.say("start parrot")
        turn = kitchen.say("pretty polly")
        assert (turn.intent, turn.spoken) == ("converse", ["pretty polly"])
        assert not office.say("pretty polly").matched

    @pytest.mark.ovos_requires("ovos-skill-parrot>=0.11.1a2")
    def test_stop_ends_converse(self, voice):
        voice.say("start parrot")
        assert voice.say("stop").stopped == [PARROT]
        assert not voice.say("pretty polly").matched


@pytest.mark.ovos_requires("ovos-skill-count>=0.6.2a2")
@pytest.mark.ovos(skills=[COUNT], pipeline=["padacioso"])
def test_stopping_one_room_leaves_the_other_counting(voice):
    kitchen, office = voice.room("kitchen"), voice.room("office")
    in_kitchen, in_office = kitchen.start("count forever"), office.start("count forever")
    in_kitchen.wait_spoken("one")
    in_office.wait_spoken("one")

    stop = kitchen.say("stop")
    assert (stop.intent, stop.stopped, stop.spoken) == ("stop", [COUNT], [])
    assert in_kitchen.wait().spoken[0] == "one"

    assert not in_office.done
    assert voice.skill().active_sessions == {"kitchen": False, "office": True}
    in_office.wait_spoken("two")


@pytest.mark.ovos_requires("ovos-skill-randomness>=2.0.2a8")
@pytest.mark.ovos(skills=[RANDOMNESS])
class TestRandomness:
    def test_two_rooms_with_questions_open(self, voice):
        kitchen, office = voice.room("kitchen"), voice.room("office")
        assert kitchen.say("help me make a choice").dialogs == ["first_choice"]
        assert office.say("help me make a choice").dialogs == ["first_choice"]
        assert kitchen.say("soup").dialogs == ["second_choice"]
        assert office.say("email").asking

        in_office, in_kitchen = office.say("meeting"), kitchen.say("salad")
        assert in_office.gui.values["text"] in ("email", "meeting")
        assert in_kitchen.gui.values["text"] in ("soup", "salad")
        assert in_kitchen.dialogs == ["choice_result"]
        assert not in_kitchen.asking

    def test_sound_and_screen(self, voice):
        turn = voice.say("flip a coin")
        [sound] = turn.audio
        assert (sound.extension, sound.binary[:4]) == ("wav", b"RIFF")
        assert turn.gui.pages == ["SYSTEM_TextFrame"]


@pytest.mark.ovos_requires("ovos-skill-volume>=0.12.2a1")
@pytest.mark.ovos(skills=[VOLUME], pipeline=["padacioso"])
class TestVolume:
    def test_a_stand_in_for_the_mixer(self, voice):
        requests = voice.reply_to("mycroft.volume.get", {"percent": 0.4})
        turn = voice.say("volume up")
        assert len(requests) == 1
        assert "50" in turn.spoken[0]

    def test_a_wrong_answer_is_asked_again(self, voice):
        assert voice.say("volume change").asking
        again = voice.say("bananas")
        assert again.asking
        assert len(again.spoken) == 1
        assert voice.say("thirty").of_type("mycroft.volume.set")[0].data == {"percent": 0.3}


@pytest.mark.ovos_requires("ovos-skill-alerts>=0.12.53a1")
# padatious would train on its intents for minutes.
@pytest.mark.ovos(skills=[ALERTS], pipeline=["padacioso", "adapt"], timeout=600)
@pytest.mark.timeout(900)
def test_a_timer_rings_in_the_room_that_set_it(voice):
    kitchen = voice.room("kitchen")
    assert kitchen.say("set a timer for 10 minutes").intent == "create_timer"
    assert voice.clock.advance(minutes=9).spoken == []

    ringing = voice.clock.advance(minutes=1)
    assert ringing.for_session("kitchen").dialogs[0] == "expired_timer"
    assert ringing.spoken == ringing.for_session("kitchen").spoken
