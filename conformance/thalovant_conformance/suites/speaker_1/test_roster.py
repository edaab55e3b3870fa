import base64

import pytest

from thalovant_conformance.drivers.components.asking import SESSIONS, assert_replies
from thalovant_conformance.drivers.components.speaker_roster import Roster

clause = pytest.mark.clause

DISABLED = "enrollment disabled"
NO_WAV = base64.b64encode(b"RIFF and then nothing that a WAV file has").decode()


@pytest.fixture
def roster(bench):
    return Roster(bench)


def requests(roster):
    clip = roster.clip("ana")
    enroll = {"name": "ana", "clips": [clip]}
    return {"enroll": enroll, "list": {}, "verify": {"clip": clip}, "delete": {"name": "ana"}}


def fields(data, *names):
    return [data[name] for name in names]


@clause("SPEAKER-1/2/serves-all-four-topics")
def test_each_request_is_answered(roster):
    for verb, data in requests(roster).items():
        assert "error" in roster.answer(verb, data).data


@clause("SPEAKER-1/3/answers-by-response")
@pytest.mark.parametrize("session", SESSIONS)
@pytest.mark.parametrize("allowed", [True, False], ids=["open", "closed"])
def test_answers_go_back_to_the_client(roster, allowed, session):
    roster.restart(allowed=allowed)

    for verb, whole in requests(roster).items():
        for data in (whole, {}):
            assert_replies(roster.answer(verb, data, session=session), session)


@clause("SPEAKER-1/4.1/enroll-reply")
def test_enrollment_is_confirmed(roster):
    data = roster.answer("enroll", {"name": "Ana Luísa", "clips": [roster.clip("ana")] * 2}).data

    assert fields(data, "name", "enrolled", "clips", "error") == ["Ana Luísa", True, 2, None]
    assert roster.names() == ["Ana Luísa"]


@clause("SPEAKER-1/4.1/enrolling-again-replaces")
def test_second_enrollment_replaces_the_first(roster):
    first = roster.enroll("guest", "ana")

    assert roster.enroll("guest", "ben") == first
    assert roster.names() == ["guest"]
    assert roster.verify("ben")["accepted"] is True
    assert roster.verify("ana")["accepted"] is False


@clause("SPEAKER-1/4.2/delete-reply")
def test_deletion_is_confirmed(roster):
    roster.enroll("ana")
    roster.enroll("ben")

    assert fields(roster.delete("ana"), "name", "removed", "error") == ["ana", True, None]
    assert roster.names() == ["ben"]


@clause("SPEAKER-1/4.2/deleting-absent-name-is-no-error")
def test_deleting_a_stranger(roster):
    assert fields(roster.delete("ben"), "removed", "error") == [False, None]
    roster.enroll("ana")
    assert fields(roster.delete("ben"), "removed", "error") == [False, None]


@clause("SPEAKER-1/4.3/list-reply")
def test_list_names_the_enrolled(roster):
    assert fields(roster.answer("list").data, "speakers", "error") == [[], None]
    roster.enroll("ana")
    roster.enroll("ben")

    assert roster.names() == ["ana", "ben"]
    assert roster.answer("list").data["error"] is None
    assert roster.names() == ["ana", "ben"]


@clause("SPEAKER-1/4.4/verify-reply")
def test_verification_says_who_spoke(roster):
    nobody = roster.verify("ana")
    roster.enroll("ana")
    roster.enroll("ben")
    member, stranger = roster.verify("ben"), roster.verify("cleo")

    assert fields(nobody, "speaker", "score", "roster_empty", "error") == [None, None, True, None]
    assert isinstance(nobody["accepted"], bool)
    assert fields(member, "speaker", "accepted", "roster_empty") == ["ben", True, False]
    assert type(member["score"]) in (int, float)
    assert fields(stranger, "accepted", "roster_empty", "error") == [False, False, None]
    assert roster.answer("verify", {"clip": NO_WAV}).data["roster_empty"] is False


@clause("SPEAKER-1/4.4/verify-changes-nothing")
def test_verification_teaches_the_roster_nothing(roster):
    roster.enroll("ana")

    first = [roster.verify(voice) for voice in ("ana", "ben")]

    assert roster.names() == ["ana"]
    assert [roster.verify(voice) for voice in ("ana", "ben")] == first


@clause("SPEAKER-1/4.5/unreadable-clip-refused")
@pytest.mark.parametrize("bad", [NO_WAV, "not base64!"], ids=["bytes", "text"])
def test_unreadable_clip_is_refused(roster, bad):
    for clips in ([bad], [roster.clip("ana"), bad]):
        assert roster.answer("enroll", {"name": "ana", "clips": clips}).data["error"] == "bad clip"

    assert roster.answer("verify", {"clip": bad}).data["error"] == "bad clip"
    assert roster.names() == []


@pytest.mark.parametrize(
    "allowed",
    [
        pytest.param(False, id="closed", marks=clause("SPEAKER-1/5/closed-gate-refuses")),
        pytest.param(None, id="shipped", marks=clause("SPEAKER-1/5/closed-by-default")),
    ],
)
def test_closed_gate_keeps_the_roster(roster, allowed):
    roster.enroll("ana")
    roster.restart(allowed=allowed)

    refusals = [roster.enroll("ben"), roster.enroll("ana", "ben"), roster.delete("ana")]

    assert [data["error"] for data in refusals] == [DISABLED] * 3
    roster.restart(allowed=True)
    assert roster.names() == ["ana"]
    assert fields(roster.verify("ana"), "speaker", "accepted") == ["ana", True]


@clause("SPEAKER-1/5/reading-is-not-gated")
def test_closed_gate_lets_questions_through(roster):
    roster.enroll("ana")

    roster.restart(allowed=False)

    assert roster.names() == ["ana"]
    assert fields(roster.verify("ana"), "speaker", "error") == ["ana", None]


@clause("SPEAKER-1/5/source-decides-nothing")
@pytest.mark.parametrize("allowed", [True, False], ids=["open", "closed"])
def test_every_source_is_treated_alike(roster, allowed):
    roster.restart(allowed=allowed)

    for source in ("admin", "skills", "audio", "stranger", None):
        assert roster.enroll("ana", source=source)["enrolled"] is allowed
        assert roster.delete("ana", source=source)["removed"] is allowed


@clause("SPEAKER-1/7/request-errors")
def test_bad_requests_get_their_errors(roster):
    clips = [roster.clip("ana")]

    for verb, data, error in [
        ("enroll", {"clips": clips}, "bad request"),
        ("enroll", {"name": 7, "clips": clips}, "bad request"),
        ("enroll", {"name": "ana"}, "bad request"),
        ("enroll", {"name": "ana", "clips": clips[0]}, "bad request"),
        ("enroll", {"name": "ana", "clips": []}, "no audio"),
        ("delete", {}, "bad request"),
        ("verify", {"clip": 7}, "bad request"),
        ("verify", {}, "no audio"),
    ]:
        assert roster.answer(verb, data).data["error"] == error


@clause("SPEAKER-1/7/failure-claims-no-success")
def test_refusal_reports_no_change(roster):
    roster.enroll("ana")

    for clips in ([], [NO_WAV]):
        assert roster.answer("enroll", {"name": "ben", "clips": clips}).data["enrolled"] is False
    roster.restart(allowed=False)
    assert roster.enroll("ben")["enrolled"] is False
    assert roster.delete("ana")["removed"] is False
