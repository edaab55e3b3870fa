"""Media skills and games. The alpha stack runs them on ovos-media, the others on our stand-in."""

import time
from datetime import timedelta

import pytest
from ovos_bus_client.message import Message
from ovos_utils.ocp import MediaEntry, MediaType, PlaybackType, Playlist
from ovos_workshop.decorators import intent_handler
from ovos_workshop.decorators.ocp import ocp_next, ocp_pause, ocp_play, ocp_resume, ocp_search
from ovos_workshop.skills.common_play import OVOSCommonPlaybackSkill

from pytest_thalovant import SkillError
from pytest_thalovant._watching import WATCH

pytestmark = pytest.mark.ovos_requires("ovos-core>=2", "ovos-ocp-pipeline-plugin")
game_skill = pytest.importorskip("ovos_workshop.skills.game_skill")
converse = pytest.importorskip("ovos_workshop.skills.converse")

OCP_STAGE = "ovos-ocp-pipeline-plugin"
ROOMS = pytest.mark.parametrize("name", ["default", "kitchen"])


def entry(title, confidence=0, uri=None, playback=PlaybackType.AUDIO):
    return MediaEntry(
        uri=uri or f"https://radio.invalid/{title}.mp3",
        title=title,
        match_confidence=confidence,
        media_type=MediaType.RADIO,
        playback=playback,
    )


class Base(OVOSCommonPlaybackSkill):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, supported_media=[MediaType.RADIO, MediaType.GENERIC], **kwargs)


class Stations(Base):
    @ocp_search()
    def search(self, phrase, media_type):
        if "polka" not in phrase:
            for title, usual in [("harbour", 40), ("valley", 90), ("summit", 86)]:
                yield entry(title, 100 if title in phrase else usual)

    @intent_handler("bell.intent")
    def ring(self, message):
        self.play_media(entry("bell", uri=self.settings.get("bell")).as_dict)


class Rival(Base):
    @ocp_search()
    def search(self, phrase, media_type):
        time.sleep(self.settings.get("takes", 0))
        return [entry("rival", self.settings.get("confidence", 95))]


class Album(Base):
    @ocp_search()
    def search(self, phrase, media_type):
        album = Playlist(title="album", match_confidence=90, media_type=MediaType.RADIO)
        for title in ("one", "two", "three"):
            album.add_entry(entry(title, uri=self.settings.get(title)))
        return [album]


class Reader(Base, converse.ConversationalSkill):
    """ovos-workshop 7 calls `activate` on it, which only the second base has."""

    def can_converse(self, message):
        return False

    def converse(self, message):
        return False

    @ocp_search()
    def search(self, phrase, media_type):
        return [entry("tale", 90, uri="/tale", playback=PlaybackType.SKILL)]

    @ocp_play()
    def begin(self, message):
        self.speak(f"Reading {message.data['uri']}.")

    @ocp_pause()
    def hold(self, message):
        self.speak("Holding.")

    @ocp_resume()
    def go_on(self, message):
        self.speak("Going on.")

    @ocp_next()
    def skip(self, message):
        self.speak("Next chapter.")


class Broken(Base):
    @ocp_search()
    def search(self, phrase, media_type):
        yield entry("first", 60)
        raise LookupError("no such station")


class Cave(game_skill.ConversationalGameSkill, converse.ConversationalSkill):
    """The first base alone is never asked to converse, since ovos-workshop 7."""

    def __init__(self, *args, **kwargs):
        super().__init__("cave", *args, **kwargs)

    def can_converse(self, message):
        return self.is_playing and "climb out" in message.data.get("utterances", ())

    def can_stop(self, message):
        return self.is_playing

    def on_play_game(self):
        self.speak("It is dark.")

    @intent_handler("lamp.intent")
    def light(self, message):
        self.speak("You see a rope." if self.is_playing else "No game is on.")

    def on_pause_game(self):
        self.speak("Paused.")

    def on_resume_game(self):
        self.speak("Resumed.")

    def on_game_command(self, utterance, lang):
        self.speak(f"You {utterance}.")
        if utterance == "climb out":
            self.stop_game()

    def on_stop_game(self):
        self.speak("Game over.")


@pytest.fixture
def told(request):
    """The transcript that a failure would show."""
    return lambda: "\n".join(request.node.stash[WATCH].transcripts[0].lines(with_messages=False))


@pytest.mark.ovos(skills=[Stations])
class TestStations:
    @ROOMS
    def test_search_and_controls(self, voice, name):
        room, player = voice.room(name), voice.player
        assert (player.state, player.track) == ("stopped", None)
        turn = room.say("play the radio")
        assert [(r.title, r.confidence) for r in turn.media.results] == [
            ("valley", 90),
            ("summit", 86),
            ("harbour", 40),
        ]
        assert turn.media.started == turn.media.results[0] == player.track
        assert turn.skill_id == player.track.skill_id == "stations.test"
        assert (player.state, player.track.uri) == ("playing", "https://radio.invalid/valley.mp3")

        assert room.say("pause").media.started is None
        assert (player.state, player.track.title) == ("paused", "valley")
        assert room.say("resume").media.started is None
        assert player.state == "playing"
        assert room.say("play harbour radio").media.started.title == player.track.title == "harbour"
        room.say("stop")
        assert (player.state, player.track) == ("stopped", None)
        assert not room.say("pause").matched

    @ROOMS
    def test_a_restart_silences_it_and_it_plays_again(self, voice, name):
        room, player = voice.room(name), voice.player
        room.say("play the radio")
        voice.restart()
        assert (player.state, player.track) == ("stopped", None)
        assert not room.say("pause").matched
        assert room.say("play summit radio").media.started.title == "summit"
        room.say("pause")
        assert player.state == "paused"

    @ROOMS
    def test_each_room_has_its_own(self, voice, name):
        room, office = voice.room(name), voice.room("office")
        room.say("play the radio")
        assert not office.say("pause").matched
        office.say("stop")
        assert (room.player.state, office.player.state) == ("playing", "stopped")
        office.say("play summit radio")
        room.say("pause")
        assert (room.player.state, office.player.state) == ("paused", "playing")
        assert (voice.player.track.title, office.player.track.title) == ("valley", "summit")

    def test_a_message_with_no_session_reaches_what_plays(self, voice):
        voice.say("play the radio")
        voice.emit(Message("ovos.common_play.pause"))
        assert voice.player.state == "paused"

    def test_transcripts(self, voice, told):
        lines = voice.say("play the radio").transcript.splitlines()
        assert lines[1] == "[ovos.common_play:play query='the radio']"
        assert lines[-2:] == [
            "[finds 'valley' at 90, 'summit' at 86, 'harbour' at 40]",
            "[starts 'valley']",
        ]
        assert voice.say("pause").transcript.endswith("[the player is paused]")
        assert "media search asked stations.test: it found 'valley' at 90, 'summit'" in told()
        assert "the player started 'valley' (https://radio.invalid/valley.mp3)" in told()
        assert "the player paused" in told()

    def test_a_miss_says_who_was_asked(self, voice, told):
        turn = voice.say("play polka radio")
        assert (turn.media.results, turn.media.started) == ([], None)
        assert (turn.skill_id, voice.player.state) == ("ovos.common_play", "stopped")
        assert "[finds nothing]" in turn.transcript
        assert "asked stations.test: it found nothing for 'polka radio' as RADIO or GEN" in told()

    @ROOMS
    def test_play_media(self, voice, name):
        room = voice.room(name)
        turn = room.say("ring the bell")
        assert turn.media.results == [turn.media.started] == [voice.player.track]
        assert (turn.media.started.title, turn.media.started.skill_id) == ("bell", turn.skill_id)
        room.say("pause")
        assert voice.player.state == "paused"

    @pytest.mark.ovos(settings={"bell": "nosuch//bell"})
    def test_what_no_player_could_open_does_not_start(self, voice, told):
        assert voice.say("ring the bell").media.started is None
        assert voice.player.state == "stopped"
        assert "the player cannot open 'nosuch//bell'" in told()

    def test_nothing_to_finish(self, voice):
        with pytest.raises(AssertionError, match="no track can finish: the player is stopped"):
            voice.player.finish()

    @pytest.mark.ovos(config={"intents": {OCP_STAGE: {"early_stop_grace_period": 100}}})
    def test_ocps_waits_are_skipped_also_behind_its_lock(self, voice):
        """A confident result makes OCP sleep with a lock that the next result wants."""
        before = voice.clock.now
        assert voice.say("play the radio").media.started
        assert voice.clock.now - before > timedelta(seconds=90)


@pytest.mark.ovos(skills=[Stations, Rival])
def test_the_most_confident_skill_wins(voice):
    turn = voice.say("play the radio")
    assert (turn.skill_id, turn.media.started.title) == ("rival.test", "rival")
    assert {result.skill_id for result in turn.media.results} == {"stations.test", "rival.test"}


@pytest.mark.ovos(skills=[Rival], settings={"takes": 1})
def test_a_slow_search_is_not_timed_out_by_skipped_waits(voice):
    assert voice.say("play the radio").media.started.title == "rival"


@pytest.mark.ovos(skills=[Rival], settings={"confidence": 0.9})
def test_a_result_that_ocp_drops(voice, told):
    media = voice.say("play the radio").media
    assert ([result.confidence for result in media.results], media.started) == ([0.9], None)
    assert "OCP chose none: it drops a confidence below 50" in told()


@pytest.mark.ovos(skills=[Album])
class TestPlaylist:
    @ROOMS
    def test_from_first_to_last(self, voice, name):
        room, player = voice.room(name), voice.player
        media = room.say("play the radio").media
        assert media.results == [media.started]
        assert [track.title for track in media.started.tracks] == ["one", "two", "three"]
        assert (media.started.title, player.track) == ("album", media.started.tracks[0])
        assert room.say("next").media.started.title == player.track.title == "two"
        assert room.say("previous").media.started.title == "one"
        assert [player.finish().media.started.title for _ in range(2)] == ["two", "three"]
        assert player.track.skill_id == "album.test"
        assert player.finish().media.started is None
        assert (player.state, player.track) == ("stopped", None)
        assert not room.say("pause").matched

    @pytest.mark.ovos(settings={"two": "nosuch//two"})
    def test_a_track_that_cannot_be_opened_is_passed_over(self, voice):
        voice.say("play the radio")
        assert voice.player.finish().media.started.title == "three"


@ROOMS
@pytest.mark.ovos(skills=[Reader])
def test_a_skills_own_playback(voice, name):
    room = voice.room(name)
    turn = room.say("play the radio")
    assert (turn.spoken[-1], turn.media.started.title) == ("Reading /tale.", "tale")
    assert (room.say("pause").spoken, voice.player.state) == (["Holding."], "paused")
    assert (room.say("resume").spoken, voice.player.state) == (["Going on."], "playing")
    assert room.say("next").spoken == ["Next chapter."]
    room.say("stop")
    assert voice.player.state == "stopped"


@ROOMS
@pytest.mark.parametrize("ending", ["stop", "climb out"])
@pytest.mark.ovos(skills=[Cave])
def test_a_game(voice, name, ending):
    room = voice.room(name)
    turn = room.say("play cave quest")
    assert (turn.skill_id, turn.spoken[-1]) == ("cave.test", "It is dark.")
    assert room.say("light the lamp").spoken == ["You see a rope."]
    assert (room.say("pause").spoken, voice.player.state) == (["Paused."], "paused")
    assert room.say("resume").spoken == ["Resumed."]
    assert voice.player.state == "playing"
    assert room.say(ending).spoken[-1] == "Game over."
    assert voice.player.state == "stopped"
    assert room.say("light the lamp").spoken == ["No game is on."]


@pytest.mark.ovos(skills=[Broken])
def test_an_exception_in_a_search_fails_the_turn(voice):
    with pytest.raises(SkillError, match="no such station"):
        voice.say("play the radio")


@pytest.mark.ovos(skills=[])
def test_there_is_no_player_until_something_is_played(voice):
    assert not voice.emit(Message("ovos.common_play.status")).of_type(
        "ovos.common_play.status.response"
    )
    voice.emit(Message("ovos.common_play.play", {"media": entry("chime").as_dict}))
    assert voice.player.track.title == "chime"
