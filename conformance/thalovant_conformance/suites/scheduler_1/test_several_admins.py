"""The '*' grant, given to two components, over owners that share an id."""

import pytest

from thalovant_conformance.drivers.components.scheduler import OWNER, at

clause = pytest.mark.clause
pytestmark = pytest.mark.one_session("The grant is given without a session.")

ADMINS = ["first.test", "second.test"]
OWNERS = [OWNER, "b.test"]


@pytest.fixture
def shared(scheduler):
    scheduler.configure({"scheduler": {"admins": ADMINS}})
    for owner in OWNERS:
        for name in ("kept", "x"):
            scheduler.schedule({"id": name, "at": at(100)}, skill_id=owner)
    return scheduler


@clause("SCHEDULER-1/6.2/wildcard-grant")
def test_each_admin_lists_every_owners_schedules(shared):
    assert [shared.listed(skill_id=admin) for admin in ADMINS] == [["kept", "kept", "x", "x"]] * 2


@clause("SCHEDULER-1/6.2/wildcard-grant")
def test_shared_id_can_be_cancelled_for_every_owner(shared):
    # The spec leaves open whether one request reaches both.
    for admin in ADMINS:
        shared.ask("cancel", {"id": "x"}, skill_id=admin)

    assert [shared.listed(skill_id=owner) for owner in OWNERS] == [["kept"]] * 2


@clause("SCHEDULER-1/4/internal-error-changes-nothing")
def test_admins_cancel_that_cannot_be_saved_leaves_every_owners_schedule(shared):
    with shared.store_unwritable():
        answer = shared.ask("cancel", {"id": "x"}, skill_id=ADMINS[0])

    assert answer.get("error") == "internal"
    assert [shared.listed(skill_id=owner) for owner in OWNERS] == [["kept", "x"]] * 2
