"""What an installed recognition plugin makes of the evidence."""

import time

import pytest

from thalovant_conformance.drivers.calls import call
from thalovant_conformance.drivers.components.recognition import (
    ID_FIELDS,
    SIGNAL_FIELDS,
    TTL,
    installed_adapter,
)

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("each test says which sessions its people speak in")

FORGED = {**dict.fromkeys(ID_FIELDS, "eve"), "auth_level": 5, "authenticated_at": 4e9}
EVERYTHING = dict.fromkeys(("phrase", "voice", "face", "name"), "alice")


def who(identity):
    return identity.get("user_id"), identity.get("auth_level")


def by_alice(*signals):
    return dict.fromkeys(signals, "alice")


@clause("USER-ID-1/2/identity-field-types")
def test_fields_have_their_types(bobs_home):
    for evidence in ({}, by_alice("name"), by_alice("voice"), EVERYTHING):
        identity = bobs_home.meet(**evidence)

        assert all(isinstance(identity.get(field, ""), str) for field in ID_FIELDS)
        assert type(identity.get("auth_level")) in (int, float)
        assert identity["auth_level"] in range(6)
        assert type(identity.get("authenticated_at", 0)) in (int, float)


@clause("USER-ID-1/2.1/derived-fields-overwrite-inbound")
def test_evidence_overrules_a_claim_every_time(home):
    for _ in range(2):
        identity = home.hear(home.bob, voice="alice")

        assert identity.get("user_id") == home.alice["user_id"]
        assert identity.get("speaker_id") == home.alice["speaker_id"]


@clause("USER-ID-1/2.1/underived-fields-cleared")
def test_claims_without_evidence_are_removed_every_time(home):
    for _ in range(2):
        assert home.hear(FORGED) in ({}, {"auth_level": 0})


@clause("USER-ID-1/2.2/written-at-transformer-boundary")
def test_identity_is_there_when_the_transformers_are_done(home):
    assert who(home.hear(voice="alice"))[0] == home.alice["user_id"]


@clause("USER-ID-1/3/level-zero-without-user")
def test_stranger_is_at_level_zero(home):
    assert home.hear().get("auth_level") == 0


@clause("USER-ID-1/9/no-sentinel-user-id")
def test_stranger_has_no_user_id(home):
    assert "user_id" not in home.hear()


@clause("USER-ID-1/3/highest-applicable-level")
@pytest.mark.parametrize(
    ("signals", "level"),
    [("", 1), ("name", 2), ("voice", 3), ("face", 3), ("name voice", 3), ("voice face", 4)],
)
def test_level_is_the_best_one_earned(bobs_home, signals, level):
    assert bobs_home.hear(**by_alice(*signals.split())).get("auth_level") == level


@clause("USER-ID-1/4.4/passphrase-alone-gives-five")
def test_phrase_alone_is_level_five(home):
    assert who(home.hear(phrase="alice")) == (home.alice["user_id"], 5)


@clause("USER-ID-1/3/authenticated-at-is-evidence-time")
def test_timestamp_is_that_of_the_evidence(core, home):
    core.timeline.freeze_wall_clock()
    began = time.time()
    first = home.hear(phrase="alice").get("authenticated_at", 0)
    assert began - 1 <= first <= time.time() + 1

    core.elapse(TTL / 2)

    assert home.hear().get("authenticated_at", first) == first


@clause("USER-ID-1/3.1/strong-levels-decay")
@pytest.mark.parametrize(("signals", "level"), [("voice", 3), ("", 0)], ids=["voice", "nothing"])
def test_strong_level_lapses(core, home, signals, level):
    assert home.hear(phrase="alice").get("auth_level") == 5

    core.elapse(TTL + 1)

    assert home.hear(**by_alice(*signals.split())).get("auth_level") == level


@clause("USER-ID-1/3.1/strong-levels-decay")
def test_strong_level_lapses_to_the_default(core, bobs_home):
    assert bobs_home.hear(voice="bob").get("auth_level") == 3

    core.elapse(TTL + 1)

    assert bobs_home.hear().get("auth_level") == 1


@clause("USER-ID-1/3.1/decay-updates-timestamp")
def test_lower_level_is_dated_by_its_own_evidence(core, home):
    home.hear(phrase="alice")
    core.elapse(TTL + 1)
    began = time.time()

    assert began - 1 <= home.hear(voice="alice").get("authenticated_at", 0) <= time.time() + 1


@clause("USER-ID-1/3.2/default-session-capped-at-one")
def test_default_session_stays_at_level_one(home):
    assert home.hear({"session_id": "default"}, **EVERYTHING).get("auth_level") in (0, 1)


@clause("USER-ID-1/4/match-writes-enrollment-id")
@pytest.mark.parametrize(
    ("signal", "field"), list(zip(("voice", "face", "name", "phrase"), SIGNAL_FIELDS, strict=True))
)
def test_each_signal_names_its_record(home, signal, field):
    assert home.hear(**{signal: "bob"}).get(field) == home.bob[field]


@clause("USER-ID-1/4.2/camera-chosen-by-site-id")
def test_face_comes_from_the_camera_of_the_site(core, home):
    core.start()
    home.recognizer.show("garage", "bob")

    in_garage = home.hear({"session_id": "other", "site_id": "garage"}, face="alice")

    assert in_garage.get("face_id") == home.bob["face_id"]
    assert home.hear(face="alice").get("face_id") == home.alice["face_id"]


@clause("USER-ID-1/4.3/unmatched-name-stays-absent")
def test_unknown_name_is_no_signal(home):
    assert "name_id" in home.meet(name="alice")
    assert "name_id" not in home.meet(name="zacharias")


@clause("USER-ID-1/5.1/resolution-order")
def test_strongest_evidence_at_hand_decides(bobs_home):
    signals = list(EVERYTHING)

    found = [who(bobs_home.meet(**by_alice(*signals[first:]))) for first in range(5)]

    alice, bob = bobs_home.alice["user_id"], bobs_home.bob["user_id"]
    assert found == [(alice, 5), (alice, 4), (alice, 3), (alice, 2), (bob, 1)]


@clause("USER-ID-1/5.1/below-threshold-signal-does-not-resolve")
def test_faint_match_counts_for_nothing(home):
    assert who(home.hear(faint_voice="bob", name="alice")) == (home.alice["user_id"], 2)


@clause("USER-ID-1/5.2/disagreement-gives-no-identity")
def test_signals_that_disagree_identify_nobody(home):
    assert who(home.hear(phrase="alice", voice="bob")) == (None, 0)


@clause("USER-ID-1/5.2/default-never-conflicts")
def test_live_signal_beats_the_default(bobs_home):
    assert who(bobs_home.hear(voice="alice")) == (bobs_home.alice["user_id"], 3)


@clause("USER-ID-1/5.3/retained-identity-from-own-state")
def test_identity_cannot_be_replayed(home):
    earned = home.hear(phrase="alice")
    assert earned.get("user_id") == home.alice["user_id"]

    assert "user_id" not in home.hear({"session_id": "other", **earned})
    assert home.hear({**earned, **home.bob}).get("user_id") != home.bob["user_id"]


@clause("USER-ID-1/5.3/disconfirming-signal-lowers-level")
def test_another_voice_ends_a_remembered_level(home):
    assert home.hear(phrase="alice").get("auth_level") == 5

    assert home.hear(voice="bob").get("auth_level", 0) < 5


@clause("USER-ID-1/5.4/reauth-answer-is-gated-again")
def test_answer_to_a_prompt_is_recognised_like_any_utterance(core, home):
    awaited = core.session(awaiting=core.skill(), active=[])

    assert home.hear({**awaited, **FORGED}).get("auth_level", 0) < 5
    assert home.hear(awaited, phrase="alice").get("auth_level") == 5


@clause("USER-ID-1/6.1/inbound-default-user-has-no-authority")
@pytest.mark.parametrize("household", ["home", "bobs_home"])
def test_session_cannot_name_its_own_default(request, household):
    identity = request.getfixturevalue(household).hear({"default_user_id": "eve"})

    assert "eve" not in identity.values()


@clause("USER-ID-1/6.1/configured-default-gives-level-one")
def test_stranger_is_taken_for_the_default(bobs_home):
    assert who(bobs_home.hear()) == (bobs_home.bob["user_id"], 1)


@clause("USER-ID-1/8/ids-per-deployment")
def test_two_deployments_share_no_id(bench):
    adapter = installed_adapter()

    here, there = (call(adapter(bench.folder / name).enrol, "alice") for name in ("a", "b"))

    assert here
    assert set(here.values()).isdisjoint(there.values())
