"""Reading sentence files and sampling templates."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_thalovant._audit.datafiles import read_rows
from pytest_thalovant._project.locale import Locale

CLEAN = {
    "golden_utterances_de-DE.jsonl": '{"utterance": "tür auf", "expected_intent": "open"}\n',
    "de-DE/open.intent.test": "tür auf\n",
    "test_intents.yaml": "de-DE:\n  open:\n    - tür auf\n",
}


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_rows(path)

    return read


def meaning(rows):
    return [(row.text, row.lang, row.intent, row.fault) for row in rows]


@pytest.mark.parametrize("name", CLEAN)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: f"\n# a comment\n  \n{text.rstrip()}  ",
        lambda text: text.replace("de-DE", "de_de").replace("open", "door.me:open.intent"),
        lambda text: text.replace("expected_intent", "intent_label"),
        lambda text: text.replace(" auf", "\u00a0auf"),
    ],
)
def test_a_file_reads_the_same_however_it_is_saved(read, name, save):
    rows = read(name.replace("de-DE", "DE-de"), save(CLEAN[name]))
    assert meaning(rows) == [("tür auf", "de-DE", "open", None)]


@pytest.mark.parametrize("name", CLEAN)
@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_another_encoding_is_named(read, name, encoding):
    [row] = read(name, CLEAN[name].encode(encoding))
    assert "save it as UTF-8" in row.fault


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"utterance": "cut', "not valid JSON"),
        pytest.param("[" * 100_000, "not valid JSON", id="deep"),
        ('["a", "b"]', "not an object"),
        ('{"utterance": " ", "intent": "a"}', '"utterance" is missing or empty'),
        ('{"utterance": 7, "intent": "a"}', '"utterance" must be text'),
        ('{"utterance": "a"}', 'no "expected_intent"'),
        ('{"utterance": "a", "intent": ""}', 'no "expected_intent"'),
        ('{"utterance": "a", "intent": "a", "lang": "English"}', "a language tag"),
        ('{"utterance": "a", "intent": "a", "needs_manual": "false"}', "without quotes"),
    ],
)
def test_a_malformed_row_fails_alone(read, line, words):
    good = '{"utterance": "a\u2028b", "intent": null}'
    before, bad, after = read("golden_utterances.jsonl", f"{good}\n\n{line}\n{good}\n")
    assert (before.fault, after.fault, bad.line) == (None, None, 3)
    assert words in bad.fault


def test_minerva_sections(read):
    rows = read(
        "test_intents.yaml",
        "en-us:\n"
        "  answer.intent:\n"
        "    - no\n"
        "    - set it to 05:\n"
        "        - level: 05\n"
        "        - unit\n"
        "    - [not, text]\n"
        "    - note: buy milk\n"
        "  empty.intent:\n"
        "english:\n"
        "  answer: [yes]\n"
        "unmatched intents:\n"
        "  config: {include_med: false}\n"
        "  no: [hei]\n"
        "common query:\n"
        "  en-us:\n"
        "    - who is ada:\n"
        "        min_confidence: 0.6\n"
        "        callback: [title]\n",
    )
    assert [row.line for row in rows if row.fault] == [7, 8, 10]
    word, slots, unmatched, query = (row for row in rows if not row.fault)
    assert (word.text, word.line, word.intent) == ("no", 3, "answer")
    assert slots.slots == {"level": "05", "unit": None}
    assert (unmatched.lang, unmatched.intent, unmatched.high_only) == ("no", None, True)
    assert (query.confidence, query.slots) == ((0.6, 1), {"title": None})


def test_broken_yaml_names_its_line(read):
    [row] = read("test_intents.yaml", "en-us:\n  a:\n\t- tab\n")
    assert (row.line, row.fault[:14]) == (3, "not valid YAML")


KEYS = st.sampled_from(
    ["utterance", "lang", "intent", "needs_manual", "en-us", "common query", "unmatched intents"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(value=VALUES)
def test_any_shape_gives_rows_or_faults(tmp_path_factory, value):
    for name in ("golden_utterances.jsonl", "test_intents.yaml"):
        path = tmp_path_factory.getbasetemp() / name
        path.write_text(json.dumps(value))
        assert all(row.fault or row.text for row in read_rows(path))


def test_a_huge_template_is_sampled_the_same_each_time(tmp_path):
    template = "go " + " ".join(f"[w{number}]" for number in range(60))
    sample = Locale(tmp_path, "en-US").sentences(template, 4)
    assert len({sentence for [sentence] in sample}) == 4
    assert sample == Locale(tmp_path, "en-US").sentences(template, 4)


def test_slots_take_the_entitys_values_less_its_blacklist(tmp_path):
    (tmp_path / "who.entity").write_text("(ada|him)\n")
    (tmp_path / "who.blacklist").write_text("him\n")
    (tmp_path / "ring.voc").write_text("call\n")
    assert Locale(tmp_path, "en-US").sentences("<ring> {who}", 4) == [["call ada"]]


@pytest.mark.parametrize(
    ("plain", "typed", "line", "cause"),
    [
        ("kind: green", "kind:\u00a0green", 4, "no-break space (U+00A0)"),
        ("kind: green", "kind:\u3000green", 4, "ideographic space"),
        ("kind: green", "kind:green", 4, "a plain colon and a space"),
        ("kind: green", "kind：green", 4, "a plain colon and a space"),
        ("- kind", "-\u202fkind", 4, "narrow no-break space"),
        ("  brew:", "\u00a0\u00a0brew:", 2, "no-break space"),
        ("en-US:", "en-US:\u00a0", 1, "no-break space"),
    ],
)
def test_a_look_alike_in_yaml_is_named_and_the_rest_is_read(read, plain, typed, line, cause):
    text = "en-US:\n  brew:\n    - green tea:\n      - kind: green\n"
    text += "    - 'tea:\u00a0now' # a:\u00a0b\n"
    rows = read("test_intents.yaml", text.replace(plain, typed))
    (faulty,) = (row for row in rows if row.fault)
    assert (faulty.line, cause in faulty.fault) == (line, True)
    assert (rows[-1].intent, rows[-1].text) == ("brew", "tea: now")


@pytest.mark.parametrize(
    ("text", "reason"),
    [("{", "not valid JSON"), ("[]", "no sentence"), ('{"utterance": 1}', "must be text")],
)
def test_a_malformed_mycroft_case(read, text, reason):
    (row,) = read("a.intent.json", text)
    assert reason in row.fault
