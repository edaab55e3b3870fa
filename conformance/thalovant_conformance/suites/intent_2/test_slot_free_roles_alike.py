"""Section 4.3: a faulty line has the same outcome in each of the slot-free roles."""

import pytest

from thalovant_conformance.drivers.calls import call


def outcome(library, role, content):
    """The samples, or None for a refusal. Other clauses say which of the two is right."""
    try:
        return set(library.read(f"x.{role}", content))
    except ValueError:
        return None


@pytest.mark.clause("INTENT-2/4.3/slot-free-roles-load-as-union")
def test_pipe_outside_a_group_is_treated_alike_in_each_role(library):
    roles = ("entity", "voc", "blacklist")
    for role in roles:
        assert set(call(library.read, f"x.{role}", "red")) == {"red"}, f"as .{role}"

    found = {role: outcome(library, role, "red\ndark|pale") for role in roles}

    assert found["entity"] == found["voc"] == found["blacklist"], found
