"""Reading `setup.py` gives what running it would, or says that it cannot know."""

import ast

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from thalovant_skillkit._tools.setup_py import UNKNOWN, setup_arguments

seeded = settings(
    max_examples=100,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
ATOMS = ["a", "b", "0", "-1", "None", "''", "'t=tea:T'", "'opm.skill'", "'{}'", "'\\0'", "str(a)"]
FORMS = [
    *("[{}, {}]", "{{{}: {}}}", "({} + {})", "({})[{}]", "({})[{}:]", "dict(k={}, **{})"),
    *("({}).format({})", "({}).split({})", "({}).join({})", "[*{}, {}]"),
]
STATEMENTS = [
    *("a = {}", "b = {}", "a += {}", "a, b = {}", "a['k'] = {}", "a.append({})", "b = a"),
    *("if b: a = {}", "if not b: pass\nelse: a = {}", "for a in [{}]: pass", "a = f'{{a}}-{{b}}'"),
]
KEYWORDS = ["entry_points", "package_dir", "package_data", "packages", "include_package_data"]


def filled(forms, parts):
    return st.builds(str.format, st.sampled_from(forms), parts, parts)


expressions = st.recursive(st.sampled_from(ATOMS), lambda e: filled(FORMS, e), max_leaves=4)
programs = st.lists(filled(STATEMENTS, expressions), max_size=4).map("\n".join)


def read(source):
    return setup_arguments(ast.parse(source))["x"][0]


@seeded
@given(programs)
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_a_known_value_is_the_one_that_python_gives(program):
    source = f"a = 'tea'\nb = ['x']\n{program}\nsetup(x=a)"
    value, given = read(source), {}
    try:
        exec(source, {"setup": given.update})
    except (TypeError, ValueError, LookupError, AttributeError):
        return
    assert "UNKNOWN" in repr(value) or value == given["x"]


@seeded
@given(programs, st.sampled_from(KEYWORDS), expressions, st.text(max_size=2))
def test_any_setup_py_gives_one_line_findings(skill, program, keyword, value, noise):
    skill.write("pyproject.toml", "")
    others = {"entry_points": {"opm.skill": "t=ovos_skill_tea:TeaSkill"}}
    call = f"setup(**{others}, {keyword}={value})"
    skill.write("setup.py", f"{program}\n{call}\n#{noise}")
    assert all(len(str(finding).split("\n")) == 1 for finding in skill.findings())


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("a = 'old'\nsetup(x=a)\na = 'later'", "old"),
        ("def main():\n    b = a + '2'\n    setup(x=b)\na = '1'\nmain()", "12"),
        ("if __name__ == '__main__':\n    a = '1'\n    setup(x=a)", "1"),
        ("a = {}\na['k'] = '1'\nsetup(x=a)", {"k": "1"}),
        ("a = '1'\nif beta:\n    a = '2'\nsetup(x=a)", UNKNOWN),
        ("a = '1'\ntry:\n    a = read()\nexcept OSError:\n    pass\nsetup(x=a)", UNKNOWN),
        ("a = {'k': []}\na['k'].append('1')\nsetup(x=a)", {"k": UNKNOWN}),
        ("if beta:\n    setup(x='1')\nelse:\n    setup(x='2')", UNKNOWN),
        ("a = ['x']\n" + "a = [a, a]\n" * 60 + "setup(x=f'{a}'[:0] + b)", UNKNOWN),
        ("setup(x='{0:>9999999999}'.format('a'))", UNKNOWN),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_follows_the_way_to_the_call(source, value):
    assert read(source) == value
