"""A line is an error exactly when the installed OVOS raises on it or drops it."""

import json
import os
import subprocess
import sys
from importlib.metadata import version

import pytest
from packaging.version import Version

CASES = {
    "dialog": [
        *("Hi {a}", "{{a}}", "{{ a }} {b}", "(Hi|Ho) [you]", "Hi (you)", "{a:>9}", "{a!r} {a}"),
        *("Hi {a", "Hi a}", "{}", "{0}", "{ a }", "a|b", ":(", "[Hi]", "a < b", "<tea>", "()"),
        "{a:number}",
    ],
    "voc": ["tea", "(Tea|chai) [pot]", "a|b", "(tea", "[tea]", "a <tea>", "{a}", "a > b"],
    "intent": [
        *("brew <tea>", "brew {{a}}", "[the] {a}", "{number:n} cups", "<cancel> it", "a <ok>"),
        *("brew {A}", "{a} {b}", "{a} or {a}", "a|b", "{a}", "[a] [b]", "<Tea>", "a <many>"),
    ],
}
ROWS = [(kind, line) for kind, lines in CASES.items() for line in lines]

PROBE = """
import json, sys
from ovos_spec_tools import expand
from ovos_utils.fakebus import FakeBus
from ovos_workshop.intents import IntentServiceInterface
from ovos_workshop.resource_files import SkillResources

def works(kind, line, folder):
    resources = SkillResources(folder, "en-US")
    if kind == "dialog":
        return resources.dialog_renderer.render("a", {"a": "x", "b": "y"})
    vocabularies = resources.vocabularies()
    if kind == "voc":
        return vocabularies["a"]
    service = IntentServiceInterface(FakeBus())
    service.set_id("tea.test")
    service.register_template("tea.test:a", [line], "en-US", vocabs=vocabularies)
    return expand(service.registered_intents[0][1]["samples"][0])

verdicts = []
for row in json.load(sys.stdin):
    try:
        verdicts.append(bool(works(*row)))
    except (ValueError, LookupError):
        verdicts.append(False)
print(json.dumps(verdicts))
"""


@pytest.mark.skipif(
    Version(version("ovos-workshop")).release < (9, 8), reason="the rules follow ovos-workshop 9.8"
)
def test_errors_are_the_lines_that_ovos_cannot_use(skill, tmp_path):
    skill.promise("en-US")
    skill.write("@en-US/tea.voc", "green\nblack\n")
    skill.write("@en-US/ok.voc", "\n".join(f"w{n}" for n in range(100)))
    skill.write("@en-US/many.voc", "\n".join(f"w{n}" for n in range(101)))
    ours, rows = [], []
    for number, (kind, line) in enumerate(ROWS):
        path = skill.write(f"@en-US/a.{kind}", line)
        ours.append(skill.found() == [])
        copy = tmp_path / str(number) / "locale/en-US"
        copy.mkdir(parents=True)
        for file in [path, *path.parent.glob("*.voc")]:
            (copy / file.name).write_bytes(file.read_bytes())
        path.unlink()
        rows.append((kind, line, str(tmp_path / str(number))))
    environment = {k: v for k, v in os.environ.items() if not k.startswith("XDG_")}
    probe = subprocess.run(
        [sys.executable, "-c", PROBE],
        input=json.dumps(rows),
        env=environment | {"HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    theirs = json.loads(probe.stdout.splitlines()[-1])
    assert dict(zip(ROWS, ours, strict=True)) == dict(zip(ROWS, theirs, strict=True))
    assert set(theirs) == {True, False}
