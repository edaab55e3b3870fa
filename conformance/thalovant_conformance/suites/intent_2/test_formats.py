import contextlib
import re
from unittest import mock

import pytest

from thalovant_conformance.drivers.base.skills import write_files
from thalovant_conformance.drivers.calls import call, refused
from thalovant_conformance.drivers.components.templates import intent_names, registering

BOM = "\ufeff"


def each_role_reads(loader, content, expected):
    for role in (*loader.expanded_roles, "dialog"):
        assert sorted(call(loader.read, f"x.{role}", content)) == expected, f"as .{role}"
    # A renderer may have a reader of its own.
    render = loader.tree({"en-US/x.dialog": content}).renderer("x")
    assert {call(render, {}) for _ in range(30)} <= set(expected)


@pytest.mark.clause("INTENT-2/3/reader-decodes-utf8")
def test_files_are_read_as_utf8(loader):
    each_role_reads(loader, "ação\n日本", ["ação", "日本"])


@pytest.mark.clause("INTENT-2/3/reader-decodes-utf8", "INTENT-1/3.1/literal-text-kept")
def test_files_are_read_as_utf8_on_a_latin_1_system(loader):
    real_open = open

    # A real locale would have to be installed, and Python's UTF-8 mode would override it.
    def open_there(file, mode="r", buffering=-1, encoding=None, *rest, **options):
        if "b" not in mode and encoding in (None, "locale"):
            encoding = "latin-1"
        return real_open(file, mode, buffering, encoding, *rest, **options)

    loader.tree({"en-US/x.voc": "ação"})

    with mock.patch("builtins.open", open_there), mock.patch("io.open", open_there):
        loaded = call(loader.load, "x.voc")

    assert loaded == ["ação"]


@pytest.mark.clause("INTENT-2/3/reader-drops-bom")
def test_byte_order_mark_is_dropped(loader):
    each_role_reads(loader, f"{BOM}hi", ["hi"])
    each_role_reads(loader, f"{BOM}# note\nhi", ["hi"])


@pytest.mark.clause("INTENT-2/3/lf-and-crlf")
def test_both_line_endings_are_read(loader):
    each_role_reads(loader, b"a\r\nb\nc\r\n", ["a", "b", "c"])


@pytest.mark.clause("INTENT-2/3/lines-trimmed-in-order")
def test_lines_are_trimmed_and_keep_their_order(loader):
    assert call(loader.read, "x.dialog", "  Two \n\tOne\nThree") == ["Two", "One", "Three"]
    each_role_reads(loader, "  b \n\ta\t", ["a", "b"])


@pytest.mark.clause("INTENT-2/3/blank-lines-skipped")
def test_blank_lines_are_skipped(loader):
    each_role_reads(loader, "a\n\n  \t\nb\n", ["a", "b"])


@pytest.mark.clause("INTENT-2/3/comment-lines-skipped")
def test_comment_lines_are_skipped(loader):
    each_role_reads(loader, "# note (\n  # more\na", ["a"])


@pytest.mark.parametrize(
    "start",
    [
        pytest.param(
            "# note\n", id="comment", marks=pytest.mark.clause("INTENT-2/3/comment-lines-skipped")
        ),
        pytest.param("\n", id="blank", marks=pytest.mark.clause("INTENT-2/3/blank-lines-skipped")),
        pytest.param(
            "  ", id="indent", marks=pytest.mark.clause("INTENT-2/3/lines-trimmed-in-order")
        ),
    ],
)
def test_first_line_is_read_like_any_after_a_byte_order_mark(loader, start):
    assert call(loader.read, "x.dialog", f"{BOM}{start}Hi") == ["Hi"]


@pytest.mark.clause("INTENT-2/3/lines-trimmed-in-order")
def test_line_separator_of_unicode_ends_no_line(loader):
    assert len(call(loader.read, "x.dialog", "One\u2028two\nThree")) == 2


@pytest.mark.clause("INTENT-2/3/no-inline-comments")
def test_later_hash_starts_no_comment(loader):
    assert call(loader.read, "x.dialog", "You are # 1") == ["You are # 1"]
    assert call(loader.renderings, "You are # 1") == {"You are # 1"}
    each_role_reads(loader, "room # one", ["room # one"])


@pytest.mark.clause("INTENT-2/3/no-inline-comments")
def test_hash_after_a_line_separator_of_unicode_starts_no_comment(loader):
    assert "# one" in " ".join(call(loader.read, "x.dialog", "Room\u2028# one"))


@pytest.mark.clause("INTENT-2/4.1/intent-loads-as-sample-union")
def test_intent_is_the_samples_of_all_lines(loader):
    loaded = call(loader.read, "x.intent", "(find|get) {thing}\nlook around")

    assert set(loaded) == {"find {thing}", "get {thing}", "look around"}


@pytest.mark.clause("INTENT-2/4.1/intent-loads-as-sample-union")
def test_intent_loads_beside_vocabularies_that_it_does_not_use(loader):
    vocabularies = {"en-US/salute.voc": "hey", "en-US/greeting.voc": "<salute> there"}
    loader.tree({"en-US/x.intent": "(find|get) it", **vocabularies})

    assert set(call(loader.load, "x.intent")) == {"find it", "get it"}


@pytest.mark.clause("INTENT-2/4.2/metacharacters-not-literal")
def test_brackets_and_pipes_are_never_spoken(loader):
    spoken = call(loader.renderings, "Done (now|at last)[ again]")
    for phrase in ("Done (at last)", "Tea|Coffee"):
        # To refuse such a phrase is as good.
        with contextlib.suppress(ValueError):
            spoken |= loader.renderings(phrase)

    assert [text for text in spoken if not re.fullmatch("[A-Za-z ]+", text)] == []


@pytest.mark.clause("INTENT-2/4.2/metacharacters-not-literal")
def test_stray_brackets_and_braces_are_never_spoken(loader):
    spoken = call(loader.renderings, "Done {{when}}", when="now")
    for phrase in (*(f"Done {mark} now" for mark in "()[]{}"), "Done {{ now", "Done {{{when}}}"):
        with contextlib.suppress(ValueError, KeyError):
            spoken |= loader.renderings(phrase, when="now")

    assert sorted(text for text in spoken if not re.fullmatch("[A-Za-z ]+", text)) == []


@pytest.mark.clause("INTENT-2/4.2/both-brace-forms")
def test_both_spellings_of_a_slot_are_filled(loader):
    assert call(loader.renderings, "Hi {{who}}", who="Ana") == {"Hi Ana"}
    assert call(loader.renderings, "Hi {{who}}", "Hi {who}", who="Ana") == {"Hi Ana"}


@pytest.mark.clause("INTENT-2/4.2/render-one-variant")
def test_rendering_is_one_variant_of_one_phrase(loader):
    spoken = call(loader.renderings, "(Hi|Hey), {who}.", "Yo {who}[ there]!", who="Ana")

    assert spoken <= {"Hi, Ana.", "Hey, Ana.", "Yo Ana!", "Yo Ana there!"}


@pytest.mark.clause("INTENT-2/4.2/dialog-not-expanded-on-load")
def test_dialog_loads_as_written(loader):
    assert call(loader.read, "x.dialog", "(Hi|Hey) {who}") == ["(Hi|Hey) {who}"]
    loader.tree({"en-US/x.dialog": "<hi> [there]", "en-US/hi.voc": "hey"})
    assert call(loader.load, "x.dialog") == ["<hi> [there]"]


@pytest.mark.parametrize(
    "slot",
    [
        pytest.param("{n}", marks=pytest.mark.clause("INTENT-2/4.2/dialog-not-expanded-on-load")),
        pytest.param(
            "{number:n}", marks=pytest.mark.clause("INTENT-1/3.4/type-prefix-not-part-of-name")
        ),
    ],
    ids=["plain_slot", "typed_slot"],
)
@pytest.mark.needs("ovos-workshop")
def test_dialog_loaded_with_its_values_keeps_every_phrase(tmp_path, slot):
    from ovos_workshop.resource_files import SkillResources

    write_files(tmp_path / "locale", {"en-US/x.dialog": f"(Got|Have) {slot}"})
    load = SkillResources(str(tmp_path), "en-US").load_dialog_file

    phrases = call(load, "x", {"n": "3"})

    assert [phrase.split()[0] for phrase in phrases] == ["(Got|Have)"]


@pytest.mark.clause("INTENT-2/4.3/slot-free-roles-load-as-union")
def test_slot_free_file_is_the_samples_of_all_lines(loader):
    for role in sorted(set(loader.expanded_roles) - {"intent"}):
        loaded = call(loader.read, f"x.{role}", "red\n(dark|pale) blue")
        assert set(loaded) == {"red", "dark blue", "pale blue"}, f"as .{role}"


@pytest.mark.clause("INTENT-2/4.3/slot-free-roles-refuse-slots")
def test_slot_free_file_refuses_a_slot(loader):
    for role in sorted(set(loader.expanded_roles) - {"intent"}):
        assert call(loader.read, f"x.{role}", "in town") == ["in town"]
        refused(loader.read, f"x.{role}", "in {place}")


@pytest.mark.clause(
    "INTENT-2/4.3/voc-usable-by-reference", "INTENT-1/3.7/reference-expands-as-choice"
)
def test_any_template_can_refer_to_a_vocabulary(loader):
    for role in loader.expanded_roles:
        loader.tree({"en-US/salute.voc": "hey\nyo", f"en-US/x.{role}": "<salute> friend"})
        loaded = call(loader.load, f"x.{role}")
        assert set(loaded) == {"hey friend", "yo friend"}, f"as .{role}"


@pytest.mark.clause("INTENT-2/4.3/missing-entity-not-fatal")
def test_slot_without_an_entity_is_no_error(library):
    assert call(library.read, "find.intent", "find {thing}") == ["find {thing}"]
    assert call(library.errors) == []


@pytest.mark.clause("INTENT-2/4.3/missing-entity-not-fatal")
@pytest.mark.needs("ovos-workshop")
def test_skill_with_no_entity_for_a_slot_registers_its_intent(bench):
    trace = registering(bench, {"en-US/find.intent": "find {thing}"})

    assert intent_names(trace) == {"find"}


@pytest.mark.clause("INTENT-2/4.5/required-loads-as-keywords")
def test_required_file_holds_slot_free_phrases(library):
    loaded = call(library.read, "x.required", "song\n(an|the) album")

    assert set(loaded) == {"song", "an album", "the album"}
    refused(library.read, "x.required", "a {song}")


@pytest.mark.clause("INTENT-2/4.5/required-loads-as-keywords")
@pytest.mark.parametrize("name", ["kind", "_kind"], ids=["letter", "underscore"])
def test_required_file_may_refer_to_a_vocabulary(library, name):
    library.tree({"en-US/x.required": f"song\n<{name}>", f"en-US/{name}.voc": "album"})

    assert set(call(library.load, "x.required")) == {"song", "album"}


@pytest.mark.clause("INTENT-2/5/empty-file-malformed")
def test_file_with_no_template_is_refused(loader):
    for role in (*loader.expanded_roles, "dialog"):
        for content in ("", "# note\n\n"):
            assert isinstance(refused(loader.read, f"x.{role}", content), ValueError), role
