import copy
import json
import pickle
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thalovant_skillkit import ssml
from thalovant_skillkit.ssml import Speech, markup, pause, render_line, say, speech_parts, spell


@pytest.mark.parametrize(
    ("speech", "plain", "fragment"),
    [
        (say("A?", pause("1s"), "B & C's"), "A? B & C's", 'A? <break time="1s"/> B &amp; C\'s'),
        (say("a", None, 2), "a 2", None),
        (say("a", pause(), "b", sep="<"), "a<b", "a&lt;<break/>&lt;b"),
        (pause(strength="strong"), "", '<break strength="strong"/>'),
        (spell("X<7"), "X<7", '<say-as interpret-as="characters">X&lt;7</say-as>'),
        (ssml.digits(0), "0", '<say-as interpret-as="digits">0</say-as>'),
        (ssml.telephone("1 2"), "1 2", '<say-as interpret-as="telephone">1 2</say-as>'),
        (ssml.foreign("oui", "fr_FR"), "oui", '<lang xml:lang="fr-FR">oui</lang>'),
        (ssml.emphasis("a" + pause()), "a", '<emphasis level="moderate">a<break/></emphasis>'),
        (ssml.sub("in", 'an "inch"'), 'an "inch"', '<sub alias="an &quot;inch&quot;">in</sub>'),
        (pause() + "<b", "<b", "<break/>&lt;b"),
        (markup("<s>{n:.1f}{p}x</s>", n=1, p=pause()), "1.0 x", "<s>1.0<break/>x</s>"),
        (markup('<sub alias="{a}">x</sub>', a=spell('"')), '"', '<sub alias="&quot;">x</sub>'),
        (markup('<speak xml:lang="fr">oui</speak>'), "oui", '<lang xml:lang="fr">oui</lang>'),
    ],
)
def test_helpers(speech, plain, fragment):
    assert (speech, speech.ssml) == (plain, fragment)
    assert speech.document == (fragment and f"<speak>{fragment}</speak>")


def test_a_speech_goes_wherever_a_string_goes():
    speech = spell("ab")
    assert {type(text) for text in (f"{speech}", speech.strip(), speech.plain)} == {str}
    assert json.dumps(speech) == '"ab"'
    assert copy.deepcopy(speech).ssml == pickle.loads(pickle.dumps(speech)).ssml == speech.ssml


@pytest.mark.parametrize(
    "build",
    [
        lambda: pause(1),
        lambda: pause("500"),
        lambda: pause("11s"),
        lambda: pause(strength="huge"),
        lambda: ssml.emphasis("a", "loud"),
        lambda: ssml.foreign("a", 'fr"><x'),
        lambda: markup("<audio src='a'/>"),
    ],
)
def test_what_no_voice_reads_is_refused(build):
    with pytest.raises(ValueError):
        build()


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("<s>a", "not well-formed"),
        ("a</fragment><fragment>b", "not well-formed"),
        ('<prosody pitch="high">a</prosody>', "attribute pitch"),
        ('<prosody rate="quick">a</prosody>', "a percentage"),
        ('<amazon:effect name="x">a</amazon:effect>', "<amazon:effect> is not supported"),
        ("<say-as>a</say-as>", "needs the attribute interpret-as"),
        ("a <speak>b</speak>", "whole line"),
        ("<s><p>a</p></s>", "<p> cannot stand inside <s>"),
        ('<p><lang xml:lang="fr"><p>a</p></lang></p>', "<p> cannot stand inside <p>"),
        ("<s><s>a</s></s>", "<s> cannot stand inside <s>"),
        ("<emphasis><s>a</s></emphasis>", "inside <emphasis>"),
        ("<prosody>a</prosody>", "rate or volume"),
        ('<prosody rate="slow"/>', "is empty"),
        ('<say-as interpret-as="digits">1<break/></say-as>', "only text"),
        ('<sub alias="a"><s>b</s></sub>', "only text"),
        ('<phoneme ph="a"><break/></phoneme>', "only text"),
        ('<speak version="2">a</speak>', "1.0, 1.1"),
        ('<speak xmlns="urn:other">a</speak>', "w3.org"),
        ('<s version="1.1">a</s>', "attribute version"),
        ("<break>a</break>", "holds no words"),
        ("<s>" * 1200 + "a" + "</s>" * 1200, "nested more than 64"),
        ('<!DOCTYPE s [<!ENTITY e "x">]><s>&e;</s>', "DOCTYPE"),
    ],
    ids=lambda value: value[:24],
)
def test_validate_names_the_problem(text, problem):
    (found,) = ssml.validate(text)
    assert problem in found


def test_every_supported_tag_validates_and_reads_as_words():
    text = (
        '<speak xml:lang="en"><p><s>A &amp; <prosody rate="80%" volume="-3dB">b</prosody></s></p>'
        '<voice xml:lang="fr-CA">c</voice><break time="10s"/><sub alias="doctor">Dr</sub> '
        '<phoneme alphabet="ipa" ph="huː">Who</phoneme></speak>'
    )
    assert ssml.validate(text) == []
    assert ssml.to_plain(text) == "A & b c doctor Who"
    assert ssml.to_plain(text, alias=False) == "A & b c Dr Who"


@pytest.mark.parametrize(
    ("text", "words", "document"),
    [
        ("the <p> tag means a < b and c > d", "the <p> tag means a < b and c > d", None),
        ("a<break/>b", "a b", "<speak>a<break/>b</speak>"),
        ('<?xml version="1.0"?><speak version="1.1">a</speak>', "a", "<speak>a</speak>"),
        ("R&D<break/>x < y and z > w&copy <emphasis>now", "R&D x < y and z > w&copy now", None),
        (say("type <break/> here"), "type <break/> here", None),
        ("<s>Hello", "Hello", None),
        ("Hello <voice>there", "Hello there", None),
        ('Hello <break time="1', "Hello", None),
        (Speech("a", "<s>a"), "a", None),
        (Speech(None, "<s>a"), "a", None),
        (Speech("a<break/>b", "a<break/>b"), "a b", "<speak>a<break/>b</speak>"),
        (Speech("<s>a</s>"), "a", None),
        (None, None, None),
    ],
)
def test_speech_parts(text, words, document):
    assert speech_parts(text) == (words, document)


def test_markup_in_a_string_is_warned_of_once_for_each_skill(caplog, tmp_path):
    for owner in ("a", "a", "b"):
        speech_parts("<s>x</s>", str(tmp_path / owner))
    assert caplog.text.count("plain string") == 2


def test_render_line():
    line = render_line("Hi {n}", "<s>Hi {n}</s>", {"n": "A&B"})
    assert (line, line.ssml) == ("Hi A&B", "<s>Hi A&amp;B</s>")
    line = render_line("Q&A {p} go", None, {"p": pause()})
    assert (line, line.ssml) == ("Q&A go", "Q&amp;A <break/> go")
    assert speech_parts(render_line("Hi {n}", "<s>Hi {n}", {"n": 1})) == ("Hi 1", None)
    assert render_line("Hi {n.oops}", None, {"n": 1}) == "Hi {n.oops}"
    with pytest.raises(KeyError):
        render_line("Hi {n}", "<s>Hi {n}</s>")


pieces = st.sampled_from(["<", ">", "&", '"', "'", "{x}", "<break/>", "</s>", "&amp;", "]]>", "\0"])


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(pieces | st.text(st.characters(categories=["L", "P", "S"]))).map("".join))
def test_any_text_stays_text(text):
    expected = text.replace("\0", " ")
    for speech in (
        say(text, pause(), sep=""),
        spell(text),
        markup("<s>{value}</s>", value=text),
        render_line("{value}", "<s>{value}</s>", {"value": text}),
    ):
        document = ElementTree.fromstring(speech.document)
        assert "".join(document.itertext()) == expected
        assert len(list(document.iter())) == 2
    alias = markup("<sub alias='x{value}'>y</sub>", value=text).document
    assert ElementTree.fromstring(alias)[0].get("alias") == f"x{expected}"
    assert speech_parts(render_line("{value}", None, {"value": text})) == (text, None)


W3C = 'version="1.1" xmlns="http://www.w3.org/2001/10/synthesis"'


def test_a_w3c_document_is_accepted_and_sent_in_one_speak():
    schema = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="a b"'
    text = f'\ufeff<?xml version="1.0"?>\n<speak {W3C} {schema} xml:lang="fr"><s>oui</s></speak>\n'
    assert ssml.validate(text) == []
    assert markup(text).document == '<speak><lang xml:lang="fr"><s>oui</s></lang></speak>'


def test_a_placeholder_in_an_attribute_is_checked_when_it_is_filled():
    twin = 'a<break time="{n}ms"/>'
    assert ssml.validate(twin) == []
    assert render_line("a", twin, {"n": 5}).ssml == 'a<break time="5ms"/>'
    assert speech_parts(render_line("a", twin, {"n": "{n}"})) == ("a", None)
    for build in (lambda: markup(twin, n="{n}"), lambda: pause("{n}")):
        with pytest.raises(ValueError):
            build()


def test_a_value_spoils_no_markup():
    nested = markup('<say-as interpret-as="digits">{n}</say-as>{n}', n=spell("1"))
    assert ssml.validate(nested.document) == []
    assert nested.ssml.endswith(spell("1").ssml)
    assert markup('a<prosody rate="slow">{n}</prosody>', n="") == "a"
    assert speech_parts(render_line("{n}", None, {"n": "<p>a"})) == ("<p>a", None)


names = st.sampled_from([*ssml.SUPPORTED_TAGS, "x", "fragment"])
attributes = st.sampled_from(
    ["", "", " " + W3C, ' xml:lang="fr"', ' time="{x}"', ' alias="a>b"', ' rate="&#10;"', " a='/>'"]
)
scraps = pieces | st.text(max_size=3) | st.builds("<{}{}>".format, names, attributes)
scraps |= st.sampled_from(
    ["<!--<speak>-->", "<![CDATA[</speak>]]>", "<?xml ?>", "\ud800", "{", "&#0;"]
)
documents = st.recursive(
    scraps,
    lambda inner: (
        st.builds("<{0}{1}>{2}</{0}>".format, names, attributes, inner)
        | st.lists(inner, max_size=3).map("".join)
    ),
    max_leaves=6,
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(documents)
def test_any_input_gives_a_result_or_one_line(text):
    problems = ssml.validate(text)
    assert all(len(problem.splitlines()) == 1 for problem in problems)
    for spoken in (text, Speech(None, text), Speech(text, text), render_line("a", text, {"x": 1})):
        words, document = speech_parts(spoken)
        assert isinstance(words, str)
        if document:
            assert "<speak> may only" not in str(ssml.validate(document))
            assert "well-formed" not in str(ssml.validate(document))
    if not problems:
        assert ssml.to_plain(Speech(None, text).fragment) == ssml.to_plain(text)
