import pytest

from thalovant_skillkit._tools.discovery import NoSkillError, find_skills
from thalovant_skillkit.checks import check_all, find_package

CLASS = "raise SystemExit\nclass TeaSkill(OVOSSkill): ...\n"
ENTRY = '[project]\nname = "t"\n[project.entry-points."opm.skill"]\n"tea.me" = "tea:TeaSkill"\n'
DATA = '[tool.setuptools.package-data]\ntea = ["locale/**/*"]\n'
SETUP = """
raise SystemExit
URL = "https://example.org/Me/Tea"
AUTHOR, NAME = URL.split(".org/")[-1].split("/")
PKG = NAME.lower().replace("-", "_")
ENTRY = f"{NAME.lower()}.{AUTHOR.lower()}={PKG}:" + "{}Skill".format(NAME)
setup(package_dir={PKG: ""}, package_data={PKG: find_resource_files()},
      entry_points={"ovos.plugin.skill": ENTRY})
"""
CFG = """[options]
package_dir =
    =lib
[options.package_data]
tea = locale/*/*
[options.entry_points]
opm.skill =
    tea.me = tea:TeaSkill
"""
POETRY = """[build-system]
build-backend = "poetry.core.masonry.api"
[tool.poetry.plugins."ovos.plugin.skill"]
"tea.me" = "tea:TeaSkill"
"""
AT_ROOT = ENTRY + DATA + '[tool.setuptools.package-dir]\ntea = "."\n'


@pytest.mark.parametrize(
    ("file", "packaging", "folder", "import_root"),
    [
        ("pyproject.toml", ENTRY + DATA, "tea", "."),
        ("pyproject.toml", ENTRY + DATA, "src/tea", "src"),
        ("pyproject.toml", "\ufeff" + (ENTRY + DATA).replace("\n", "\r\n"), "tea", "."),
        ("pyproject.toml", AT_ROOT, ".", None),
        ("pyproject.toml", POETRY, "tea", "."),
        ("setup.py", SETUP, ".", None),
        ("setup.py", "\ufeff" + SETUP, ".", None),
        ("setup.cfg", CFG, "lib/tea", "lib"),
    ],
    ids=["flat", "src", "bom", "root", "poetry", "setup.py", "setup.py-bom", "setup.cfg"],
)
def test_finds_a_skill_in_each_layout(empty, file, packaging, folder, import_root):
    empty.write(file, packaging)
    empty.write(f"{folder}/__init__.py", CLASS)
    empty.write(f"{folder}/locale/en-us/a.dialog", "a\n")
    (skill,) = find_skills(empty.root)
    assert (skill.skill_id, skill.module, skill.class_name) == ("tea.me", "tea", "TeaSkill")
    assert skill.package_dir == empty.root / folder == find_package(empty.root)
    assert skill.locale_dir == empty.root / folder / "locale"
    assert skill.import_root == (import_root and empty.root / import_root)
    assert check_all(empty.root) == []


def test_follows_imports_to_the_class_and_its_locale(empty):
    empty.write("pyproject.toml", ENTRY + '"two.me" = "tea.two:Two"\n')
    empty.write("tea/__init__.py", "from .inner import Impl as TeaSkill\n")
    empty.write("tea/inner/__init__.py", "from tea.inner.impl import *\n")
    empty.write("tea/inner/impl.py", "class Impl: ...\n")
    empty.write("tea/inner/locale/en-US/a.dialog", "a\n")
    empty.write("tea/two.py", "class Two: ...\n")
    first, second = find_skills(empty.root)
    assert first.class_file == empty.root / "tea/inner/impl.py"
    assert first.locale_dir == empty.root / "tea/inner/locale"
    assert (second.skill_id, second.package, second.locale_dir) == ("two.me", "tea", None)


def test_a_skill_with_no_packaging_is_named_after_its_folder(empty):
    empty.write("__init__.py", CLASS)
    (skill,) = find_skills(empty.root)
    assert (skill.skill_id, skill.class_name) == ("ovos_skill_tea", "TeaSkill")


@pytest.mark.parametrize(
    ("pyproject", "reason"),
    [
        ("", "no skill found.*opm.skill"),
        ("[project\n", "pyproject.toml:1: TOML syntax error"),
        (ENTRY, "pyproject.toml:4: .*'tea:TeaSkill', which is no module"),
    ],
)
def test_says_why_a_folder_holds_no_skill(empty, pyproject, reason):
    empty.write("pyproject.toml", pyproject)
    empty.write("tests/__init__.py", CLASS)
    with pytest.raises(NoSkillError, match=reason):
        find_skills(empty.root)


def test_a_missing_path_is_not_a_skill(tmp_path):
    with pytest.raises(NoSkillError, match="is not a folder"):
        find_skills(tmp_path / "gone")
    assert "no skill found" in check_all(tmp_path / "gone")[0]
