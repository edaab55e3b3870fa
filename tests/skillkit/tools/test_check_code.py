"""Packaging and Python."""

import pytest

from thalovant_skillkit import checks

INIT = "ovos_skill_tea/__init__.py"


def edit(skill, name, old, new):
    text = skill.path(name).read_text()
    assert old in text
    skill.write(name, text.replace(old, new))


def test_a_sound_skill_has_no_findings(skill):
    assert skill.found() == []


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        (":TeaSkill", ":TeeSkill", 6),
        (":TeaSkill", "", 6),
        ("ovos_skill_tea:", "ovos_skill_tee:", 6),
        ("opm.skill", "opm.skills", 1),
    ],
)
def test_a_wrong_entry_point(skill, old, new, line):
    edit(skill, "pyproject.toml", old, new)
    assert skill.found() == [f"error entry-point pyproject.toml:{line}"]
    assert len(checks.check_entry_point(skill.root)) == 1


def test_a_computed_entry_point_is_not_called_missing(skill):
    skill.path("pyproject.toml").unlink()
    skill.write("setup.py", "setup(entry_points=make(), package_data=find_resource_files())")
    assert skill.found() == ["warning entry-point setup.py:1"]


def test_broken_toml_is_named_and_the_rest_still_checked(skill):
    skill.append("pyproject.toml", "oops\n")
    skill.append("@en-US/brew.intent", "(tea\n")
    assert skill.found() == [
        "error intent-template @en-US/brew.intent:2",
        "error syntax pyproject.toml:10",
    ]


def test_broken_python_is_not_called_a_missing_class(skill):
    skill.append(INIT, "def (:\n")
    assert skill.found() == [f"error syntax {INIT}:8"]


@pytest.mark.parametrize(
    ("pattern", "manifest", "ships"),
    [
        ("locale/*", "", False),
        ("locale/*/*", "", False),
        ("locale/**/*.intent", "# locale\n", False),
        ('locale/*/*", "locale/*/*/*', "", True),
        ("x", "recursive-include ovos_skill_tea/locale *\n", True),
        ("x", "graft ovos_skill_tea\n", True),
        ("x", "graft ovos_skill_tea\nglobal-exclude *.dialog\n", False),
        ("x", "recursive-include locale *\n", False),
    ],
)
def test_package_data_must_cover_every_resource(skill, pattern, manifest, ships):
    edit(skill, "pyproject.toml", "locale/**/*", pattern)
    skill.write("MANIFEST.in", manifest)
    assert skill.found() == ([] if ships else ["error package-data pyproject.toml:1"])
    assert (checks.check_package_data(skill.root) == []) is ships


def test_a_locale_folder_where_ovos_does_not_look(skill):
    skill.locale.rename(skill.root / "locale")
    assert skill.found() == ["error locale-location locale:1"]
    skill.append(INIT, "    LOCALE_DIR = somewhere\n")
    assert skill.found() == []


@pytest.mark.parametrize(
    ("code", "wrong"),
    [
        ("FALLBACK_PRIORITY = 5", True),
        ("FALLBACK_PRIORITY: int = 5", True),
        ("FALLBACK_PRIORITY = 90", True),
        ("FALLBACK_PRIORITY = 101", True),
        ("FALLBACK_PRIORITY = -95", True),
        ("FALLBACK_PRIORITY = 91", False),
        ("FALLBACK_PRIORITY: int = 100", False),
        ("FALLBACK_PRIORITY = pick()", False),
        ("self.register_fallback(handler, 50)", False),
        ("self.register_fallback(handler, 150)", True),
        ("fallback_handler(priority=0)", True),
    ],
)
def test_fallback_priority(skill, code, wrong):
    skill.append(INIT, f"    {code}\n")
    assert skill.found() == [f"error fallback-priority {INIT}:8"] * wrong
    assert len(checks.check_fallback_priority(skill.root)) == wrong


@pytest.mark.parametrize(
    ("code", "rule"),
    [
        ('self.speak_dialog("gone")', "missing-resource"),
        ('self.speak_dialog(key="brewing.dialog", data=d)', "missing-resource"),
        ('self.speak_dialog("brewing" if a else "gone", d)', "missing-resource"),
        ('self.dialog("gone", lang)', "missing-resource"),
        ('self.ask_yesno("gone")', "missing-resource"),
        ('intent_handler("gone.intent")', "missing-resource"),
        ('self.speak_dialog("brewing")', "unknown-placeholder"),
        ('self.speak_dialog("brewing", {"sort": 1})', "unknown-placeholder"),
        ('self.speak_dialog("brewing", {**more})', None),
        ('self.get_response("Which tea?")', None),
        ('self.speak_dialog(f"tea.{kind}")', None),
        ('client.get_response("url")', None),
    ],
)
def test_resources_that_the_code_names(skill, code, rule):
    skill.append(INIT, f"        {code}\n")
    assert skill.found() == ([f"error {rule} {INIT}:8"] if rule else [])


def test_a_misspelt_dialog_gets_a_suggestion(skill):
    edit(skill, INIT, '"brewing"', '"brewng"')
    assert "write 'brewing'" in checks.check_all(skill.root)[0]


def test_a_dialog_that_only_a_translation_has(skill):
    skill.path("@en-US/dialog/brewing.dialog").unlink()
    assert skill.found() == [f"warning missing-resource {INIT}:7"]


def test_tests_and_environments_in_a_root_package_are_not_the_skill(empty):
    empty.write("__init__.py", "class TeaSkill(OVOSSkill): ...\n")
    empty.write(
        "setup.py", "setup(package_dir={'t': ''}, entry_points={'opm.skill':'t=t:TeaSkill'})"
    )
    for folder in ("test", "build/lib", ".venv", "py311"):
        empty.write(f"{folder}/x.py", "FALLBACK_PRIORITY = 1\n")
    empty.write("py311/pyvenv.cfg", "")
    assert empty.found() == []


def test_rules_can_be_ignored_everywhere_or_by_file(skill):
    skill.append(INIT, "    FALLBACK_PRIORITY = 5\n")
    skill.append("@en-US/brew.intent", "(tea\n")
    skill.append("@de-DE/brew.intent", "(tee\n")
    skill.append(
        "pyproject.toml",
        '[tool.thalovant-skillkit]\nignore = ["fallback-priority"]\n'
        'per-file-ignores = {"*/de-DE/*" = ["intent-template"]}\n',
    )
    assert skill.found() == ["error intent-template @en-US/brew.intent:2"]


@pytest.mark.parametrize(
    "setting",
    ['ignore = ["bomb"]', 'ignore = "bom"', 'ignore = ["no-skill"]', 'ignores = ["bom"]'],
)
def test_a_mistake_in_the_settings_is_an_error(skill, setting):
    skill.append("pyproject.toml", f"[tool.thalovant-skillkit]\n{setting}\n")
    assert skill.found() == ["error config pyproject.toml:1"]


METHOD = "def runtime_requirements(self): return RuntimeRequirements()"


@pytest.mark.parametrize(
    ("member", "severity"),
    [
        (f"@property; {METHOD}", "error"),
        (f"@functools.cached_property; {METHOD}", "error"),
        (f"@lazy; {METHOD}", "error"),
        (f"@override; @property; {METHOD}", "error"),
        (f"@classmethod; {METHOD}", "error"),
        (f"@staticmethod; {METHOD}", "error"),
        (METHOD, "error"),
        ("runtime_requirements = property(needs)", "error"),
        ("runtime_requirements = lambda self: RuntimeRequirements()", "error"),
        ("runtime_requirements: dict = {'requires_gui': True}", "error"),
        ("@classproperty; def runtime_requirements(self): RuntimeRequirements()", "error"),
        ("@classproperty; def runtime_requirements(self): return R(self.settings['a'])", "warning"),
        (f"@classmethod; @property; {METHOD}", "warning"),
        (f"@classproperty; {METHOD}", None),
        (f"@own_descriptor; {METHOD}", None),
        ("runtime_requirements = RuntimeRequirements(False)", None),
    ],
)
def test_runtime_requirements_must_be_readable_on_the_class(skill, member, severity):
    lines = member.split("; ")
    skill.append(INIT, "".join(f"    {line}\n" for line in lines))
    skill.append(INIT, "from functools import cached_property as lazy\n")
    expected = f"{severity} runtime-requirements {INIT}:{7 + len(lines)}"
    assert skill.found() == [expected] * bool(severity)


@pytest.mark.parametrize(("bases", "errors"), [("Mixin, OVOSSkill", 1), ("OVOSSkill, Mixin", 0)])
def test_runtime_requirements_of_a_mixin(skill, bases, errors):
    edit(skill, INIT, "(OVOSSkill)", f"({bases})")
    skill.append(INIT, f"class Mixin:\n    {METHOD}\n")
    assert len(skill.found()) == errors


def test_runtime_requirements_count_only_where_the_skill_gets_them(skill):
    skill.write("ovos_skill_tea/base.py", f"class Base(OVOSSkill):\n    @property\n    {METHOD}\n")
    assert skill.found() == []
    edit(skill, INIT, "(OVOSSkill)", "(base.Base)")
    assert skill.found() == ["error runtime-requirements ovos_skill_tea/base.py:3"]
    skill.append(INIT, f"    @classproperty\n    {METHOD}\n")
    assert skill.found() == []
