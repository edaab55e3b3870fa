"""The linter as a command, with each option, in each role, and among faults of other kinds."""

import inspect
import runpy
import sys
import warnings
from importlib import import_module
from importlib.metadata import entry_points

import pytest

from thalovant_conformance import probes
from thalovant_conformance.drivers.calls import call

clause = pytest.mark.clause

MATCHED = ("intent", "entity", "voc", "blacklist")
SOUND = {
    "en-US/go.intent": "(go|walk) [to] <place>\ngo to {spot}",
    "en-US/go.blacklist": "stay",
    "en-US/go.dialog": "Going!",
    "en-US/go.prompt": "Go",
    "en-US/go.required": "go",
    "en-US/place.voc": "home\npark",
}
#: Each takes a linter down a path of its own, and all sort before `z`.
OTHER_FAULTS = {
    "stray.voc": "on",
    "de-DE/.keep": "",
    "a folder/a.voc": "on",
    "en-US/2nd.entity": "two",
    "en-US/Upper.voc": "on",
    "en-US/a-b.dialog": "On",
    "en-US/old.rx": "(",
    "en-US/a/twice.voc": "on",
    "en-US/b/twice.voc": "on",
    "en-US/blank.prompt": " ",
    "en-US/empty.intent": "",
    "en-US/empty.required": "",
    "en-US/pipe.intent": "a|b\n(open\n{a} {b}\nno keyword",
    "en-US/pipe.required": "song",
    "en-US/open.intent": "go",
    "en-US/open.required": "(open",
    "en-US/slot.intent": "go",
    "en-US/slot.required": "to {it}",
    "en-US/odd.dialog": "Hi {a}\nBye",
    "en-US/lone.blacklist": "no",
    "en-US/lone.required": "yes",
    **{f"en-US/latin.{role}": b"caf\xe9" for role in (*MATCHED, "dialog", "prompt", "required")},
}


def faulted(library):
    return {error.partition(":")[0] for error in call(library.errors)}


def as_script():
    for script in entry_points(group="console_scripts", name="ovos-spec-lint"):
        sys.exit(script.load()())
    probes.guard("command:ovos-spec-lint", "ovos-spec-tools installs no such command")


def as_module():
    name = "ovos_spec_tools.lint"
    if "if __name__" not in inspect.getsource(import_module(name)):
        probes.guard(f"command:{name}", "the linter's module is not written to be run")
    with warnings.catch_warnings():
        # runpy warns of a module that is imported already.
        warnings.simplefilter("ignore", RuntimeWarning)
        runpy.run_module(name, run_name="__main__")


@pytest.fixture(params=[as_script, as_module], ids=["script", "module"])
def command(request, library, monkeypatch, capsys):
    """Lint a tree. Gives whether the command succeeded, and what it printed."""

    def run(files, *options):
        locale = library.tree(files).root / "locale"
        monkeypatch.setattr(sys, "argv", ["ovos-spec-lint", str(locale), *options])
        try:
            status = request.param()
        except SystemExit as end:
            status = end.code
        printed = "".join(capsys.readouterr())
        if status == 2 and "usage:" in printed and options:
            probes.guard(f"option:{options[0]}", f"the linter does not take {' '.join(options)}")
        return not status, printed

    return lambda files, *options: call(run, files, *options)


@clause("INTENT-1/3.6/reject-unbalanced")
def test_command_fails_on_a_malformed_line_whatever_its_options(command):
    for options in ([], ["--strict"], *(["--spec-version", str(n)] for n in range(4))):
        has_passed, printed = command({**SOUND, "en-US/z.intent": "fine\nstill (open"}, *options)

        assert not has_passed, options
        assert "z.intent" in printed, options


@clause("INTENT-1/5.5/intent-slot-sets-may-differ")
def test_command_accepts_an_intent_whose_lines_differ_in_slots(command):
    files = {"en-US/go.intent": "go home\ngo to {spot}", "en-US/spot.entity": "oslo"}

    for options in ([], ["--strict"], *(["--spec-version", str(n)] for n in range(4))):
        has_passed, printed = command(files, *options)

        assert has_passed, printed


@clause("INTENT-2/4.3/voc-usable-by-reference")
def test_command_accepts_a_reference_at_each_version_that_has_them(command):
    for options in ([], ["--spec-version", "2"], ["--spec-version", "3"]):
        has_passed, printed = command(SOUND, *options)

        assert has_passed, printed


@clause("INTENT-2/2.3/missing-referenced-voc-is-error")
def test_missing_vocabulary_is_reported_among_faults_of_every_other_kind(library):
    library.tree({**OTHER_FAULTS, "en-US/z.intent": "go <nowhere>"})

    assert "en-US/z.intent" in faulted(library)


@clause("INTENT-2/4.3/voc-usable-by-reference")
def test_reference_is_resolved_among_faults_of_every_other_kind(library):
    library.tree({**OTHER_FAULTS, "en-US/z.intent": "go <z>", "en-US/z.voc": "on"})

    assert not faulted(library) & {"en-US/z.intent", "en-US/z.voc"}


def form(name, template, marker):
    return pytest.param(template, id=name, marks=marker)


@pytest.mark.parametrize(
    "template",
    [
        form("pipe", "a|b", clause("INTENT-1/3.6/reject-bare-pipe")),
        form("group", "a () b", clause("INTENT-1/3.6/reject-empty-group")),
        form("sample", "[a]", clause("INTENT-1/3.6/reject-empty-sample")),
        form("undefined", "a <nowhere>", clause("INTENT-1/3.6/reject-undefined-vocabulary")),
        form("cycle", "a <loop>", clause("INTENT-1/3.6/reject-cyclic-vocabulary")),
        form("repeated", "{a} or {a}", clause("INTENT-1/3.6/reject-repeated-slot-name")),
        form("charset", "a {my-thing}", clause("INTENT-1/3.4/slot-name-charset")),
        form("digit", "a {2nd}", clause("INTENT-1/3.4/slot-name-no-leading-digit")),
        form("slotted", "a <slotted>", clause("INTENT-1/3.7/reference-brings-no-slot")),
    ],
)
def test_malformed_form_is_an_error_in_every_role(library, template):
    files = {f"en-US/bad.{role}": f"# note\n\n{template}" for role in (*MATCHED, "dialog")}
    library.tree({**SOUND, **files, "en-US/loop.voc": "b <loop>", "en-US/slotted.voc": "b {c}"})

    found = faulted(library)

    assert found - {"en-US/loop.voc", "en-US/slotted.voc"} == set(files)


@clause("INTENT-2/4.5/required-loads-as-keywords")
def test_slot_in_a_required_file_is_an_error(library):
    if not hasattr(library.tools.LocaleResources, "load_required_keywords"):
        probes.guard(".required", "this ovos-spec-tools does not know the role")

    assert faulted(library.tree(SOUND)) == set()
    assert faulted(library.tree({**SOUND, "en-US/go.required": "go\nto {spot}"})) == {
        "en-US/go.required"
    }


@clause("INTENT-1/5.5/optional-slot-counts-as-declared")
def test_optional_slot_counts_when_a_dialogs_lines_are_compared(library):
    even, odd = "Hi [{a}] or {b}\n{b} and {{a}}", "Hi {a}\nHey {a}\nBye {a} [or {b_2}]"
    library.tree({"en-US/even.dialog": even, "en-US/odd.dialog": odd})

    assert faulted(library) == {"en-US/odd.dialog"}


@clause("INTENT-2/3/reader-drops-bom")
def test_byte_order_mark_does_not_hide_a_comment_from_the_linter(library):
    library.tree({f"en-US/x.{role}": "\ufeff# a|b (\nfine" for role in (*MATCHED, "dialog")})

    assert faulted(library) == set()
