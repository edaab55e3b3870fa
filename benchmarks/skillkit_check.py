"""Speed of `thalovant-skillkit check`, as ratios within one run.

    python benchmarks/skillkit_check.py [UNPACKED_OVOS_SKILL_ALERTS]

Without an argument, ovos-skill-alerts is installed into a temporary folder with
uv. Times are the CPU time of whole processes, the best of three.
"""

import gzip
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

COMMAND = [sys.executable, "-m", "thalovant_skillkit.cli"]
CHECK = [*COMMAND, "check", "--no-fleet"]
PYPROJECT = """
[project]
name = "alerts"
[project.entry-points."opm.skill"]
alerts = "ovos_skill_alerts:AlertSkill"
[tool.setuptools.package-data]
ovos_skill_alerts = ["locale/**/*"]
"""
EXPAND = """
import logging, sys
from pathlib import Path
from ovos_spec_tools import MalformedTemplate, expand, read_resource_file
logging.disable()
for language in next(Path(sys.argv[1]).glob("**/locale")).iterdir():
    files = [p for p in language.rglob("*") if p.suffix in (".intent", ".dialog", ".voc", ".entity", ".blacklist")]
    lines = {path: read_resource_file(path) for path in files}
    vocabularies = {p.stem.lower(): lines[p] for p in files if p.suffix == ".voc"}
    for path in files:
        for line in lines[path]:
            try:
                expand(line, vocabularies if "<" in line else None)
            except MalformedTemplate:
                pass
"""  # noqa: E501


def measure(command, statuses=(0,), runs=3):
    """The least CPU seconds, and the peak megabytes, of a command."""
    seconds, megabytes = [], 0.0
    for _ in range(runs):
        child = subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL)
        _, wait_status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(wait_status)
        assert child.returncode in statuses, command
        seconds.append(usage.ru_utime + usage.ru_stime)
        megabytes = max(megabytes, usage.ru_maxrss / 1024)
    return min(seconds), megabytes


def fetch_alerts(folder):
    install = [sys.executable, "-m", "uv", "pip", "install", "-q", "--no-deps", "--target", folder]
    subprocess.run([*install, "--prerelease=allow", "ovos-skill-alerts"], check=True)
    (folder / "pyproject.toml").write_text(PYPROJECT)
    return folder


def synthetic(folder, files):
    package = folder / "ovos_skill_alerts"
    for language in ("en-US", "de-DE"):
        locale = package / "locale" / language
        locale.mkdir(parents=True)
        for number in range(files // 4):
            lines = [f"(set|make) [an] item {number} {n} {language} {{name}}" for n in range(10)]
            (locale / f"{number}.intent").write_text("\n".join(lines))
            (locale / f"{number}.dialog").write_text(f"Item {number} is {{name}}.")
    (package / "__init__.py").write_text("class AlertSkill: ...\n")
    (folder / "pyproject.toml").write_text(PYPROJECT)
    return folder


def refusals(folder):
    synthetic(folder, 4)
    optional = " ".join(f"[w{n}]" for n in range(25))
    for name, file, text in (
        ("25 optional groups", "x.intent", f"go {optional}"),
        ("the same in a vocabulary", "x.voc", f"go {optional}"),
        ("1,500 nested groups", "x.intent", "(" * 1500 + "a" + ")" * 1500),
        ("a 6 MB dialog", "x.dialog", "a\n" * 3_000_000),
    ):
        path = folder / "ovos_skill_alerts/locale/en-US" / file
        path.write_text(text)
        yield name, measure([*CHECK, folder], statuses=(1,), runs=1)
        path.unlink()
    member = tarfile.TarInfo("a/big")
    member.size = 10**9
    bomb = folder / "bomb.tar.gz"
    bomb.write_bytes(gzip.compress(member.tobuf()) + gzip.compress(bytes(10**7)) * 100)
    command = [*COMMAND, "check-artifacts", folder, "--sdist", bomb]
    yield "an archive of 1 GB", measure(command, statuses=(1,), runs=1)


def main(scratch):
    alerts = Path(sys.argv[1]) if sys.argv[1:] else fetch_alerts(scratch / "alerts")
    # The skill may have real errors; a crash would also exit with 1, but print no report.
    report = subprocess.run([*CHECK, "--format=json", alerts], capture_output=True).stdout
    assert "no-skill" not in {finding["rule"] for finding in json.loads(report)["findings"]}
    ours, _ = measure([*CHECK, alerts], statuses=(0, 1))
    theirs, _ = measure([sys.executable, "-c", EXPAND, alerts])
    print(f"check / ovos-spec-tools alone, start-up included: {ours / theirs:.2f} (target < 2)")

    idle, small, large = (
        measure([*CHECK, synthetic(scratch / str(files), files)])[0] for files in (4, 800, 8000)
    )
    print(f"8,000 files / 800 files: {large / small:.1f} (target <= 12)")
    print(f"  without start-up: {(large - idle) / (small - idle):.1f}")

    traced = [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"]
    imports = subprocess.run(traced, capture_output=True, text=True, check=True).stderr
    print(f"OVOS modules imported by --help: {imports.count(' ovos')} (target 0)")

    for name, (seconds, megabytes) in refusals(scratch / "refusals"):
        print(f"refusing {name}: {seconds:.2f} s, {megabytes:.0f} MB (target < 1 s, 200 MB)")


if __name__ == "__main__":
    scratch = Path(tempfile.mkdtemp())
    try:
        main(scratch)
    finally:
        shutil.rmtree(scratch)
