"""Run two published skills' own tests, unchanged, on the distribution installed here.

Needs this project with its `testing` extra, and tests/requirements/published-skills.in.
The skills are installed into a temporary folder without their dependencies, so the other
`thalovant-skillkit`, on PyPI, is never fetched. Their requirements are checked here instead.
Further arguments go to pytest.
"""

import os
import subprocess
import sys
import tarfile
import tempfile
from importlib import metadata
from pathlib import Path
from xml.etree import ElementTree

from packaging.requirements import Requirement

SKILLS = {"thalovant-skill-custos-fallback": "0.1.6", "thalovant-skill-interaction-modes": "0.1.11"}
EXPECTED_TESTS = 373


def pip(*arguments):
    command = [sys.executable, "-m", "pip", "--quiet", *map(str, arguments), "--no-deps"]
    subprocess.run(command, check=True)


def install(name, version, folder, site):
    """Install a skill's source archive into `site`, and return an unpacked copy of it."""
    pip("download", "--no-binary", name, "--dest", folder, f"{name}=={version}")
    (archive,) = folder.glob("*.tar.gz")
    pip("install", "--target", site, archive)
    with tarfile.open(archive) as packed:
        packed.extractall(folder / "source", filter="data")
    (source,) = (folder / "source").iterdir()
    return source


def check_requirements(site):
    if not metadata.distribution("thalovant-skillkit").entry_points.select(group="pytest11"):
        sys.exit("the installed thalovant-skillkit is not this project")
    for skill in metadata.distributions(path=[str(site)]):
        for needed in map(Requirement, skill.requires):
            if needed.marker and not needed.marker.evaluate({"extra": ""}):
                continue
            installed = metadata.distribution(needed.name)
            extras = set(installed.metadata.get_all("Provides-Extra", []))
            fits = needed.specifier.contains(installed.version, prereleases=True)
            if not fits or not needed.extras <= extras:
                sys.exit(f"{skill.name} needs {needed}, but {installed.version} is installed")


def run_tests(source, site, home):
    """The number of tests that passed, and whether pytest was content."""
    environment = {name: value for name, value in os.environ.items() if "XDG_" not in name}
    environment |= {"HOME": str(home), "PYTHONPATH": str(site)}
    report = source / "report.xml"
    command = [sys.executable, "-m", "pytest", source / "test", "-q", f"--junitxml={report}"]
    command += ["--timeout=300", "--allow-hosts=127.0.0.1,::1", "--disable-warnings", *sys.argv[1:]]
    # Run from outside the source folder, so that the installed package is the one imported.
    status = subprocess.run(command, cwd=home, env=environment, check=False).returncode
    cases = ElementTree.parse(report).iter("testcase") if report.exists() else ()
    outcomes = ("failure", "error", "skipped")
    return sum(all(part.tag not in outcomes for part in case) for case in cases), status == 0


def main():
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        site, home = root / "site", root / "home"
        home.mkdir()
        sources = [install(name, version, root / name, site) for name, version in SKILLS.items()]
        check_requirements(site)
        counts, verdicts = zip(*[run_tests(source, site, home) for source in sources], strict=True)
    print(f"{sum(counts)} of the published skills' {EXPECTED_TESTS} tests passed")
    return 0 if all(verdicts) and sum(counts) == EXPECTED_TESTS else 1


if __name__ == "__main__":
    sys.exit(main())
