"""Scenarios that must give these values in process and with `--ovos-device=processes`.

Real processes are the judge. The tox environments `agreement-alpha` and `agreement-release` run
them both ways.
"""

import pytest
from ovos_bus_client.message import Message

from pytest_thalovant import MissingDialog, SkillError
from tests.plugin.device.skills import Apologist, Atlas, Kitchen, Library, Porter

pytestmark = pytest.mark.ovos(skills=[Kitchen])
both_kinds_of_session = pytest.mark.parametrize("name", ["default", "attic"])


def trick(name):
    # The release stack loses a slot that ends its line.
    return f"perform the {name} trick"


def route(turn):
    return turn.skill_id, turn.intent, turn.stage


class TestRouting:
    @both_kinds_of_session
    def test_template(self, voice, name):
        turn = voice.room(name).say("greet the kitchen")
        assert route(turn) == ("kitchen.test", "greet", "padatious-high")
        assert (turn.spoken, turn.dialogs) == (["Hello, kitchen."], ["greet"])
        assert len(turn.of_type("speak")) == len(turn.of_type("ovos.utterance.handled")) == 1

    def test_slots(self, voice):
        turn = voice.say("brew 2 cups of green tea now")
        assert turn.slots == {"count": "2", "drink": "green tea"}
        assert turn.spoken == ["Brewing 2 cups of green tea."]

    def test_as_speech_to_text_writes(self, voice):
        assert voice.say("Greet the kitchen.").dialogs == ["greet"]

    def test_keywords(self, voice):
        turn = voice.say("switch lamp off")
        assert route(turn) == ("kitchen.test", "Lamp", "adapt-high")
        assert turn.slots == {"Switch": "switch", "Lamp": "lamp", "State": "off"}
        assert voice.say("switch lamp").spoken == ["Lamp toggled."]

    def test_miss(self, voice):
        turn = voice.say("zebras juggle quietly")
        assert (turn.matched, turn.spoken) == (False, [])
        assert [sound.uri for sound in turn.audio] == ["snd/error.mp3"]

    def test_match_runs_no_handler(self, voice):
        match = voice.match(trick("raise"))
        assert (match.intent, match.slots) == ("perform", {"name": "raise"})

    def test_silent_handler(self, voice):
        turn = voice.say(trick("nothing"))
        assert (turn.intent, turn.spoken) == ("perform", [])

    def test_speech_that_is_waited_for(self, voice):
        assert voice.say(trick("three")).spoken == ["One.", "Two.", "Three."]

    @pytest.mark.ovos(langs=["en-US", "fr-FR"])
    def test_second_language(self, voice):
        assert voice.room("salon", "fr-FR").say("salue la cuisine").spoken == [
            "Bonjour, la cuisine."
        ]
        assert not voice.room("hall").say("salue la cuisine").matched

    @pytest.mark.ovos(pipeline=["padacioso"])
    def test_another_engine(self, voice):
        assert voice.say("greet the kitchen").stage == "padacioso-high"
        assert not voice.say("switch lamp off").matched

    @pytest.mark.ovos_gap("a context does not open a keyword intent", when="ovos-core<2.2")
    def test_context_opens_an_intent(self, voice):
        assert not voice.say("encore").matched
        voice.say(trick("song"))
        assert voice.say("encore").spoken == ["Once more."]

    def test_disabled_intent(self, voice):
        voice.say(trick("disable"))
        assert voice.say("greet the kitchen").dialogs == []

    def test_utterance_that_a_skill_sends(self, voice):
        turn = voice.say(trick("relay"))
        assert (turn.intent, turn.spoken) == ("perform", ["Hello, kitchen."])

    def test_screen_and_sound(self, voice):
        gui = voice.say(trick("screen")).gui
        assert (gui.pages, gui.values["dish"]) == (["SYSTEM_TextFrame"], "soup")
        assert [sound.uri for sound in voice.say(trick("sound")).audio] == ["snd/acknowledge.mp3"]


class TestQuestions:
    @both_kinds_of_session
    def test_answer(self, voice, name):
        room = voice.room(name)
        question = room.say(trick("ask"))
        assert (question.spoken, question.asking) == (["Which soup?"], True)
        answer = room.say("leek")
        assert (answer.intent, answer.spoken, answer.asking) == (
            "get_response",
            ["Soup: leek."],
            False,
        )

    def test_answer_that_is_an_intent_too(self, voice):
        voice.say(trick("ask"))
        assert voice.say("greet the kitchen").spoken == ["Soup: greet the kitchen."]
        assert voice.say("greet the kitchen").dialogs == ["greet"]

    def test_refused_answer(self, voice):
        voice.say(trick("picky"))
        refusal = voice.say("gravel")
        assert (refusal.spoken, refusal.asking) == (["We have no such soup."], True)
        assert voice.say("leek").spoken == ["Soup: leek."]

    def test_two_in_a_row(self, voice):
        voice.say(trick("twice"))
        second = voice.say("leek")
        assert (second.spoken, second.asking) == (["Which bread?"], True)
        assert voice.say("rye").spoken == ["leek with rye."]

    @pytest.mark.parametrize(("said", "taken"), [("yes please", "yes"), ("no", "no")])
    def test_yes_or_no(self, voice, said, taken):
        assert voice.say(trick("confirm")).asking
        assert voice.say(said).spoken == [f"Salt: {taken}."]

    def test_selection(self, voice):
        assert voice.say(trick("choose")).spoken == ["barley or lentil?", "Which soup?"]
        assert voice.say("lentil").spoken == ["Chosen: lentil."]

    def test_cancel(self, voice):
        voice.say(trick("ask"))
        assert voice.say("cancel").spoken == ["Soup: None."]

    def test_silence(self, voice):
        room = voice.room("attic")
        room.say(trick("ask"))
        turn = room.stay_silent()
        assert (turn.spoken, turn.asking) == (["Soup: None."], False)

    def test_another_room_does_not_answer(self, voice):
        voice.room("attic").say(trick("ask"))
        assert voice.room("cellar").say("greet the kitchen").spoken == ["Hello, kitchen."]
        assert voice.room("attic").say("leek").spoken == ["Soup: leek."]

    def test_two_rooms_are_asked(self, voice):
        attic, cellar = voice.room("attic"), voice.room("cellar")
        assert attic.say(trick("ask")).asking and cellar.say(trick("ask")).asking
        assert cellar.say("pea").spoken == ["Soup: pea."]
        assert attic.say("leek").spoken == ["Soup: leek."]


class TestConverse:
    @both_kinds_of_session
    def test_active_skill_goes_first(self, voice, name):
        room = voice.room(name)
        room.say(trick("chat"))
        turn = room.say("greet the kitchen")
        assert route(turn) == ("kitchen.test", "converse", "converse")
        assert turn.spoken == ["You said greet the kitchen."]

    def test_skill_lets_go(self, voice):
        voice.say(trick("chat"))
        assert voice.say("goodbye").spoken == ["You said goodbye."]
        assert voice.say("greet the kitchen").intent == "greet"

    def test_only_in_its_room(self, voice):
        voice.room("attic").say(trick("chat"))
        assert voice.room("cellar").say("greet the kitchen").intent == "greet"

    def test_session_lists_the_active_skill(self, voice):
        room = voice.room("attic")
        assert room.session.active_skills == []
        room.say("greet the kitchen")
        assert [skill for skill, _ in room.session.active_skills] == ["kitchen.test"]


class TestStop:
    @both_kinds_of_session
    def test_busy_skill(self, voice, name):
        room = voice.room(name)
        humming = room.start(trick("hum"))
        humming.wait_spoken("hum")
        stop = room.say("stop")
        assert (stop.intent, stop.stopped) == ("stop", ["kitchen.test"])
        assert set(humming.wait().spoken) == {"Hum."}

    def test_skill_whose_handler_has_returned(self, voice):
        voice.say(trick("radio"))
        assert route(voice.say("stop")) == ("kitchen.test", "stop", "stop-high")

    def test_nothing_to_stop(self, voice):
        turn = voice.say("stop")
        assert (turn.intent, turn.skill_id, turn.stopped) == ("global_stop", None, [])

    def test_another_room_goes_on(self, voice):
        attic = voice.room("attic")
        humming = attic.start(trick("hum"))
        humming.wait_spoken("hum")
        cellar = voice.room("cellar")
        assert cellar.say("greet the kitchen").spoken == ["Hello, kitchen."]
        assert (cellar.say("stop").stopped, humming.done) == ([], False)
        assert attic.say("stop").stopped == ["kitchen.test"]

    def test_open_question(self, voice):
        voice.say(trick("ask"))
        assert not voice.say("stop").asking
        assert voice.say("greet the kitchen").intent == "greet"


@pytest.mark.ovos(skills=[Kitchen, Porter, Apologist])
class TestFallback:
    @both_kinds_of_session
    def test_lower_number_goes_first(self, voice, name):
        turn = voice.room(name).say("mind my luggage")
        assert route(turn) == ("porter.test", "fallback", "fallback-medium")
        assert turn.spoken == ["Carried."]

    def test_handler_declines(self, voice):
        assert voice.say("mind my heavy luggage").spoken == ["With a trolley."]

    def test_last_resort(self, voice):
        turn = voice.say("zebras juggle quietly")
        assert (route(turn), turn.spoken) == (
            ("apologist.test", "fallback", "fallback-low"),
            ["No idea."],
        )

    def test_intent_goes_before(self, voice):
        assert voice.say("greet the kitchen").spoken == ["Hello, kitchen."]

    def test_raises(self, voice):
        with pytest.raises(SkillError, match="RuntimeError: dropped it"):
            voice.say("mind my fragile luggage")


@pytest.mark.ovos(skills=[Library, Atlas])
class TestCommonQuery:
    @both_kinds_of_session
    def test_one_answers(self, voice, name):
        turn = voice.room(name).say("what is the capital of France")
        assert (turn.skill_id, turn.intent, turn.spoken) == (
            "library.test",
            "common_query",
            ["Paris."],
        )

    def test_surer_answer_wins(self, voice):
        turn = voice.say("what is the capital of Peru")
        assert (turn.skill_id, turn.spoken) == ("atlas.test", ["Lima."])

    def test_nobody_knows(self, voice):
        turn = voice.say("what is the colour of envy")
        assert (turn.matched, turn.spoken) == (False, [])


class TestEvents:
    def test_event(self, voice):
        assert voice.emit(Message("kitchen.bell", {"times": 3})).spoken == ["Bell 3."]

    def test_event_for_once(self, voice):
        assert voice.emit(Message("kitchen.once")).spoken == ["Only once."]
        assert voice.emit(Message("kitchen.once")).spoken == []

    def test_emit_returns_before_subscribers_run(self, voice):
        assert voice.say(trick("lock")).spoken == ["Lock True."]

    @pytest.mark.parametrize(("way", "times"), [("thread", 1), ("timer", 2)])
    def test_background_work_is_in_the_turn(self, voice, way, times):
        assert voice.say(trick(way)).spoken == [f"Bell {times}."]

    def test_speech_outside_a_turn(self, voice):
        room = voice.room("attic")
        voice.bus.emit(Message("kitchen.bell", {"times": 4}, {"session": room.session.serialize()}))
        assert room.unheard == ["Bell 4."]
        room.say("greet the kitchen")
        assert room.unheard == []

    # The older scheduler raises when it is asked about an event.
    @pytest.mark.ovos_requires("ovos-bus-client>=2")
    def test_schedule_is_kept(self, voice):
        assert voice.say(trick("schedule")).spoken == []
        assert voice.say(trick("due")).spoken == ["Due in 60 minutes."]


class TestSettings:
    @pytest.mark.ovos(settings={"colour": "red"})
    def test_given(self, voice):
        assert voice.say(trick("colour")).spoken == ["Colour red."]

    @pytest.mark.parametrize("again", [1, 2])
    def test_stored_for_this_test_only(self, voice, again):
        assert voice.say(trick("colour")).spoken == ["Colour None."]
        voice.say(trick("paint"))
        assert voice.say(trick("colour")).spoken == ["Colour green."]
        assert voice.say(trick("remember")).spoken == ["Known False."]
        assert voice.say(trick("remember")).spoken == ["Known True."]

    def test_edited_file(self, voice):
        assert voice.say(trick("edit")).spoken == ["Told True, blue."]

    @pytest.mark.ovos(config={"system_unit": "imperial"})
    def test_configuration(self, voice):
        assert voice.say(trick("where")).spoken[0].endswith(", imperial.")


class TestBusCalls:
    def test_stand_in(self, voice):
        requests = voice.reply_to("weather.get", {"sky": "clear"})
        assert voice.say(trick("weather")).spoken == ["Sky clear."]
        assert [request.data for request in requests] == [{"city": "Oslo"}]

    def test_nobody_answers(self, voice):
        turn = voice.say(trick("weather"))
        assert (turn.spoken, turn.unanswered) == (["Sky None."], ["weather.get"])

    @pytest.mark.ovos(replies={"weather.get": {"sky": "grey"}})
    def test_reply_in_the_marker(self, voice):
        turn = voice.say(trick("weather"))
        assert (turn.spoken, turn.unanswered) == (["Sky grey."], [])

    def test_skill_asks_itself(self, voice):
        assert voice.say(trick("stock")).spoken == ["Eggs 6."]

    def test_test_asks_the_skill(self, voice):
        assert voice.bus.wait_for_response(Message("kitchen.stock")).data == {"eggs": 6}

    @pytest.mark.ovos(skills=[Kitchen, Library])
    def test_skill_api(self, voice):
        assert voice.say(trick("api")).spoken == ["Sum 5."]

    def test_manager_is_ready(self, voice):
        assert voice.say(trick("ready")).spoken == ["Ready True, told True."]

    def test_manager_lists_and_deactivates(self, voice):
        (listed,) = voice.emit(Message("skillmanager.list")).of_type("mycroft.skills.list")
        assert listed.data == {"kitchen.test": {"active": True, "id": "kitchen.test"}}
        voice.emit(Message("skillmanager.deactivate", {"skill": "kitchen.test"}))
        assert voice.say("greet the kitchen").spoken == []


class TestSessions:
    def test_fields_reach_the_skill(self, voice):
        room = voice.room("attic", site_id="upstairs", system_unit="imperial")
        assert room.say(trick("where")).spoken == ["attic, en-US, upstairs, imperial."]

    def test_blacklisted_skill(self, voice):
        assert (
            not voice.room("attic", blacklisted_skills=["kitchen.test"])
            .say("greet the kitchen")
            .matched
        )
        assert voice.room("cellar").say("greet the kitchen").matched

    def test_speech_with_no_session_stays_on_the_device(self, voice):
        assert voice.room("attic").say(trick("aloud")).spoken == []
        assert voice.room("default").unheard == ["To the device."]

    def test_utterance_with_no_session(self, voice):
        def say(text):
            return voice.emit(
                Message("recognizer_loop:utterance", {"utterances": [text], "lang": "en-US"})
            )

        assert say(trick("ask")).asking
        assert say("leek").spoken == ["Soup: leek."]


class TestErrors:
    @pytest.mark.parametrize(
        ("name", "kind", "line"),
        [
            ("raise", KeyError, 'raise KeyError("oven")'),
            ("mumble", MissingDialog, 'self.speak_dialog("no_such_dialog")'),
            ("crash", ZeroDivisionError, "1 / 0"),
            ("pool", ValueError, 'int("many")'),
            ("task", OSError, 'raise OSError("no gas")'),
        ],
    )
    def test_fails_with_its_line(self, voice, name, kind, line):
        with pytest.raises(SkillError) as failure:
            voice.say(trick(name))
        assert [type(error) for error in failure.value.errors] == [kind]
        assert line in str(failure.value)

    def test_after_an_answer(self, voice):
        voice.say(trick("sulk"))
        with pytest.raises(SkillError, match="ValueError: leek"):
            voice.say("leek")

    def test_in_converse(self, voice):
        voice.say(trick("chat"))
        with pytest.raises(SkillError, match="no small talk"):
            voice.say("explode")

    @pytest.mark.ovos_allow_errors
    def test_allowed(self, voice):
        (error,) = voice.emit(Message("kitchen.fail")).errors
        assert (type(error), error.args) == (KeyError, ("shelf",))

    def test_time_out_shows_the_line(self, voice):
        with pytest.raises(AssertionError, match=r"(?s)timed out after 2 s.*in trick_hang"):
            voice.say(trick("hang"), timeout=2)
