"""Only # makes a comment, and only whitespace is trimmed, whatever a line starts or ends with."""

import string

import pytest

from thalovant_conformance.drivers.calls import call

clause = pytest.mark.clause

PLAIN = f"{string.ascii_letters}{string.digits}!\"$%&'*+,-./:;=?@^_`~"


@clause("INTENT-2/3/lines-trimmed-in-order")
def test_trimming_takes_no_other_character(library):
    lines = [f"{char}{char} and {char}{char}" for char in PLAIN]

    assert call(library.read, "x.dialog", "".join(f" \t{line} \n" for line in lines)) == lines


@clause("INTENT-2/3/comment-lines-skipped")
def test_comment_is_skipped_whatever_follows_its_mark(library):
    comments = "".join(f"#{char}\n  #{char}\n" for char in f"{PLAIN}#()[]{{}}<>|")

    assert call(library.read, "x.dialog", f"First\n{comments}Last") == ["First", "Last"]


@clause("INTENT-2/3/no-inline-comments")
def test_mark_after_any_character_starts_no_comment(library):
    lines = [f"{char}# on" for char in PLAIN]

    assert call(library.read, "x.dialog", "\n".join(lines)) == lines


@clause("INTENT-2/4.4/any-other-prompt-valid")
def test_any_one_visible_character_is_a_prompt(library):
    prompts = {f"p{ord(char)}": char for char in f"{PLAIN}#()[]{{}}<>|\\"}
    tree = library.tree({f"en-US/{name}.prompt": char for name, char in prompts.items()})
    load = tree.resources.load_prompt

    assert {name: call(load, name, "en-US") for name in prompts} == prompts
