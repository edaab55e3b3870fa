"""Every short arrangement of brackets and pipes, against a reading of the grammar of our own."""

import contextlib
import functools
import itertools

import pytest

from thalovant_conformance.drivers.calls import call

clause = pytest.mark.clause

CLOSER = {"(": ")", "[": "]"}


class SingleBranchError(Exception):
    """Such a group has a clause of its own, so its template is left out."""


def read(characters, closer=None):
    """The samples of each branch up to the closer. An unpaired bracket is a ValueError."""
    branches = [[""]]
    for character in characters:
        if character == closer:
            return branches
        if character in ")]":
            raise ValueError("unbalanced")
        if character == "|":
            branches.append([""])
            continue
        options = [character]
        if character in CLOSER:
            inner = read(characters, CLOSER[character])
            if character == "(" and len(inner) == 1:
                raise SingleBranchError
            options = [text for branch in inner for text in branch] + [""] * (character == "[")
        branches[-1] = [head + tail for head in branches[-1] for tail in options]
    if closer:
        raise ValueError("unbalanced")
    return branches


@functools.cache
def arrangements():
    """By kind, each template with its samples."""
    kinds = {"unbalanced": {}, "pipe": {}, "sound": {}}
    for length in range(1, 7):
        for marks in itertools.product("()[]|", repeat=length):
            # A letter of its own after each mark, so that no group is empty.
            template = "g" + "".join(map("".join, zip(marks, "abcdef", strict=False)))
            try:
                first, *others = read(iter(template))
            except SingleBranchError:
                continue
            except ValueError:
                if length < 5:
                    kinds["unbalanced"][template] = None
            else:
                kinds["pipe" if others else "sound"][template] = sorted(set(first))
    return kinds


def outcomes(library, templates, **vocabularies):
    def outcome(template):
        with contextlib.suppress(ValueError):
            return sorted(library.expand(template, **vocabularies))

    return call(lambda: {template: outcome(template) for template in templates})


def accepted(library, templates, **vocabularies):
    found = outcomes(library, ["go (on|in)", *templates], **vocabularies)
    return [template for template, samples in found.items() if samples is not None]


@clause("INTENT-1/3.6/reject-unbalanced")
def test_each_unpaired_arrangement_is_refused(library):
    assert accepted(library, arrangements()["unbalanced"]) == ["go (on|in)"]


@clause("INTENT-1/3.6/reject-unbalanced")
def test_stray_mark_is_refused_beside_a_paired_one_of_any_kind(library):
    paired = ("{a}", "{{a}}", "<v>", "(b|c)", "[d]")
    templates = [
        template
        for sound, stray in itertools.product(paired, "()[]{}<>")
        for template in (f"go {sound} on {stray} x", f"go {stray} on {sound} x")
    ]

    assert accepted(library, templates, v=["e", "f"]) == ["go (on|in)"]


@clause("INTENT-1/3.6/reject-bare-pipe")
def test_each_arrangement_with_a_pipe_in_no_group_is_refused(library):
    after_names = ["go {a} to {b} or|not", "<v> <v> a|b", "(<v>|{a}) b|c", "{{a}} b|c", "a|<v>"]

    found = accepted(library, [*arrangements()["pipe"], *after_names], v=["e", "f"])

    assert found == ["go (on|in)"]


@clause("INTENT-1/4.1/exact-cartesian-sample-set")
def test_each_sound_arrangement_gives_its_product(library):
    sound = arrangements()["sound"]

    found = outcomes(library, sound)

    assert [template for template in sound if found[template] != sound[template]] == []


@clause("INTENT-1/3.6/reject-empty-sample")
def test_empty_sample_is_refused_wherever_it_falls_in_the_product(library):
    templates = ["(|a|b)", "(a||b)", "(a|b| )", "(a|[b])", " [a]  (b|) ", "[<v>]", "(a|a|)"]

    assert accepted(library, templates, v=["e", "f"]) == ["go (on|in)"]


@clause("INTENT-1/3.6/adjacency-judged-per-sample")
def test_adjacent_slots_are_found_after_sound_and_repeated_samples(library):
    templates = ["go {a} (to|to|via|) {b}", "go {a} to {b} [<v>] {c}", "(x|x|{a}) (y|y|{b})"]

    assert accepted(library, templates, v=["e", "f"]) == ["go (on|in)"]


@clause("INTENT-1/3.7/reference-brings-no-slot")
def test_slot_is_found_in_any_member_and_at_any_remove(library):
    vocabularies = {"last": ["a", "b {x}"], "branch": ["(a|b {x})"], "far": ["a", "b <last>"]}

    found = accepted(library, [f"go <{name}>" for name in vocabularies], **vocabularies)

    assert found == ["go (on|in)"]


@clause("INTENT-1/3.7/reference-expands-as-choice")
def test_reference_gives_all_members_whatever_their_number_and_overlap(library):
    vocabularies = {"one": ["a b"], "same": ["a", "a"], "lap": ["(a|b)", "(b|c)", "<one>", "d"]}
    expected = {
        "go <one> on": ["go a b on"],
        "go <same> on": ["go a on"],
        "<lap>": ["a", "a b", "b", "c", "d"],
        "go (<one>|<same>)s": ["go a bs", "go as"],
    }

    assert outcomes(library, expected, **vocabularies) == expected
