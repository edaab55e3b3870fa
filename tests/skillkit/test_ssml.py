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
        lambda: Speech("a", "<s>a"),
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
