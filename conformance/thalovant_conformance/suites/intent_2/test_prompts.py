import pytest

from thalovant_conformance.drivers.base.skills import write_files
from thalovant_conformance.drivers.calls import call, refused


@pytest.fixture
def render(library):
    def rendered(text, **values):
        resources = library.tree({"en-US/p.prompt": text}).resources
        return call(library.tools.PromptRenderer(resources, "p").render, "en-US", values)

    return rendered


@pytest.mark.clause("INTENT-2/4.4/prompt-read-verbatim")
def test_prompt_is_the_whole_file(library):
    text = "# Heading\n<!-- note -->\n\n   indented (a|b) [c] <d>  \n"

    assert call(library.read, "p.prompt", text) == text


@pytest.mark.clause("INTENT-2/4.4/prompt-read-verbatim", "INTENT-2/5/prompt-decoded-as-utf8")
def test_prompt_keeps_its_line_endings(library):
    assert call(library.read, "p.prompt", b"one\r\ntwo\n") == "one\r\ntwo\n"


@pytest.mark.clause("INTENT-2/4.4/prompt-follows-precedence")
def test_users_prompt_wins_in_its_language(library):
    library.tree({"en-US/p.prompt": "skill", "de-DE/p.prompt": "de"}, user={"en-US/p.prompt": "me"})

    assert call(library.load, "p.prompt") == "me"
    assert call(library.load, "p.prompt", "de-DE") == "de"


@pytest.mark.clause("INTENT-2/4.4/prompt-follows-precedence")
def test_close_languages_keep_their_own_prompts(library):
    languages = ["fil-PH", "tl-PH"]
    library.tree({f"{lang}/p.prompt": lang for lang in languages})

    assert [call(library.load, "p.prompt", lang) for lang in languages] == languages


@pytest.mark.clause("INTENT-2/4.4/prompt-follows-precedence")
def test_frameworks_prompt_is_the_last_resort(library):
    library.tree({"en-US/p.prompt": "skill"})
    write_files(library.root / "core", {f"locale/en-US/{name}.prompt": "core" for name in "pq"})

    assert [call(library.load, f"{name}.prompt") for name in "pq"] == ["skill", "core"]


@pytest.mark.clause("INTENT-2/4.4/double-brace-substitution")
def test_every_double_brace_name_is_replaced(render):
    assert render("Q: {{q}} / {{q}}", q="why") == "Q: why / why"
    assert render("```\n{{q}}\n```", q="why") == "```\nwhy\n```"


@pytest.mark.clause("INTENT-2/4.4/double-brace-substitution")
@pytest.mark.parametrize("name", ["q_2", "_q"], ids=["digit", "underscore"])
def test_name_needs_only_to_begin_with_no_digit(render, name):
    assert render("{{" + name + "}}", **{name: "why"}) == "why"


@pytest.mark.clause("INTENT-2/5/format-meaning-unchanged")
def test_markup_means_nothing_in_a_prompt(render):
    for before in ("# note", "<!--", "```"):
        assert render(before + "\n{{q}}", q="why") == f"{before}\nwhy"


@pytest.mark.clause("INTENT-2/4.4/invalid-names-not-substituted")
def test_malformed_names_stay(render):
    text = "{{1x}} {{Q}} {{é}} {{number:q}} {{ q }} {q}} {{q} {{q"

    assert render(text, **{"1x": "a", "Q": "b", "q": "c", "é": "d", "number:q": "e"}) == text


@pytest.mark.clause("INTENT-2/4.4/single-braces-untouched")
def test_single_braces_stay(render):
    text = '{q} {} { } {"k": 1} }'

    assert render(text, q="why") == text


@pytest.mark.clause("INTENT-2/4.4/unsupplied-name-stays-literal")
def test_name_without_a_value_stays(render):
    assert render("{{a}} {{b}}", a="x") == "x {{b}}"


@pytest.mark.clause("INTENT-2/4.4/blank-prompt-malformed")
def test_blank_prompt_is_refused(library):
    for text in ("", " \n\t\n", "\ufeff\r\n"):
        assert isinstance(refused(library.read, "p.prompt", text), ValueError)


@pytest.mark.clause("INTENT-2/4.4/any-other-prompt-valid")
def test_any_other_text_is_a_prompt(library):
    for text in ("# a", "(("):
        assert call(library.read, "p.prompt", text) == text
        assert call(library.errors) == []


@pytest.mark.clause("INTENT-2/5/prompt-decoded-as-utf8")
def test_prompt_is_utf8_without_its_byte_order_mark(library):
    assert call(library.read, "p.prompt", "\ufeffolá") == "olá"
