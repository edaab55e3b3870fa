import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ovos_spec_tools import MalformedTemplate, expand

from thalovant_skillkit import intents
from thalovant_skillkit._tools.templates import Grammar, TemplateError, TemplateTooLarge, parse

VOCABULARIES = {"v": ["x", "(y|z) w"], "slotted": ["a {s}"], "loop": ["a <loop>"], "e": ["[a]"]}
LEAVES = ["a", "b ", " ", "{s}", "{t}", "{{s}}", "{number:u}", "<v>"]
MISTAKES = [*"()[]{}<>|", "{S}", "<no>", "<slotted>", "<loop>", "<e>"]

well_formed = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: st.one_of(
        st.lists(inner, max_size=3).map("".join),
        st.lists(inner, min_size=1, max_size=3).map(lambda parts: f"({'|'.join(parts)})"),
        st.lists(inner, min_size=1, max_size=2).map(lambda parts: f"[{'|'.join(parts)}]"),
    ),
    max_leaves=7,
)
anything = st.lists(st.sampled_from(LEAVES + MISTAKES), max_size=6).map("".join)


@settings(max_examples=500, derandomize=True, deadline=None, database=None)
@given(well_formed | anything)
def test_agrees_with_the_expander_of_ovos(line):
    try:
        theirs = expand(line, VOCABULARIES)
    except MalformedTemplate:
        theirs = []
    assert sorted(intents.expand(line, VOCABULARIES)) == sorted(theirs)


def test_counts_and_samples_33_million_sentences():
    template = parse("go " + " ".join(f"[w{n}]" for n in range(25)))
    assert template.count == 2**25
    sample = template.sample(50, seed=1)
    assert len(set(sample)) == 50
    assert sample == template.sample(50, seed=1) != template.sample(50, seed=2)


def test_a_sample_ends_when_there_are_few_distinct_sentences():
    sample = parse("go" + " [on]" * 25).sample(100)
    assert 1 < len(sample) <= 26


def test_expand_gives_a_bounded_sample_of_a_huge_vocabulary():
    huge = {"v": ["go " + " ".join(f"[w{n}]" for n in range(25))]}
    assert len(intents.expand("<v> now", huge)) == intents.EXPANSIONS_PER_LINE


@pytest.mark.parametrize(
    ("line", "vocabularies"),
    [
        ("(" * 1500 + "a" + ")" * 1500, {}),
        ("a " * 20_000, {}),
        ("<v0>", {f"v{n}": [f"<v{n + 1}>"] for n in range(2000)}),
        ("<v0>", {f"v{n}": [f"<v{n + 1}> <v{n + 1}>"] for n in range(40)} | {"v40": ["a"]}),
    ],
    ids=["nested", "long", "chained", "doubling"],
)
def test_refuses_what_is_past_the_limits(line, vocabularies):
    with pytest.raises(TemplateTooLarge):
        parse(line, vocabularies)


def test_a_syntax_error_says_what_to_write():
    with pytest.raises(TemplateError, match=r"add the \]"):
        parse("turn [on")


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.text("()[]{}<>|:! \tav0_#\\é\u00a0", max_size=20) | st.text(max_size=8))
def test_any_line_gives_sentences_or_a_one_line_error(line):
    line = " ".join(line.splitlines())
    Grammar(VOCABULARIES).refuse_if_huge(line)
    try:
        template = parse(line, VOCABULARIES)
    except TemplateError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert 1 <= len(template.sample(5)) <= template.count


@pytest.mark.parametrize("mistake", ["", "{Slot}", "<gone>", "{a} {b}", "| or", "()"])
def test_a_mistake_does_not_hide_a_huge_line(mistake):
    with pytest.raises(TemplateTooLarge, match="combinations"):
        Grammar().refuse_if_huge(f"go {'(a|b) ' * 30}{mistake}")
