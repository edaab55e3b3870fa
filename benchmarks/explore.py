"""Explores published skills, and lists their faults for reading against the source.

    pip install --pre ovos-skill-number-facts ovos-skill-convert
    python benchmarks/explore.py FOLDER ovos-skill-number-facts ovos-skill-convert --budget 120

With no names it takes `TUNED_ON` and `FRESH`. Each skill's output and JSON go to FOLDER.
"""

from __future__ import annotations

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

#: The explorer's rules were corrected until they gave no false fault on these.
TUNED_ON = """
    hello-world parrot volume naptime personal alerts weather wikipedia ddg wolfie ip count
    dictation laugh number-facts convert holidays metronome morse-code moon-game news somafm
    wordnet fallback-unknown cmd
    stop wikihow white-noise grimm-tales audio-recording boot-finished pyradios sound-like
    geography-practice rhythm-box confucius-quotes wallpapers 365tomorrows-stories word-of-the-day
    pokepedia nato-alphabet days-in-history fairytales youtube-music color-picker fuster-quotes
    arxiv-papers ovosblog spelling moviemaster iss-location
"""
#: The other published skills, less those that work hardware, other programs, an account or the
#: local network, and those that cannot be installed. Find new ones after tuning to these.
FRESH = """
    andersen-tales andrew-lang-tales bechstein-tales calculator cosquin-tales date-time diagnostics
    doublecheck fart geography geometry geometry-practice horoscope-readings icanhazdadjokes
    local-media math-practice randomness recipe-helper speedtest tunein tuning-fork
    voices-of-tomorrow wiki-offline
"""


def explore(name: str, folder: Path, flags: list[str]) -> str:
    try:
        installed = distribution(name)
    except PackageNotFoundError:
        return f"{name}: not installed"
    points = (p for p in installed.entry_points if p.group in ("opm.skill", "ovos.plugin.skill"))
    result = folder / f"{name}.json"
    result.unlink(missing_ok=True)
    command = [sys.executable, "-m", "pytest", "-v", "--ovos-explore-only", *flags]
    command += [f"--ovos-explore-json={result}", "-o", f"ovos_skills={next(points).name}"]
    before = _cpu_seconds()
    with tempfile.TemporaryDirectory() as home, (folder / f"{name}.txt").open("w") as output:
        environment = {n: v for n, v in os.environ.items() if not n.startswith("XDG_")}
        # The engines' work is kept, as it is between a user's runs.
        environment |= {"HOME": home, "XDG_CACHE_HOME": str(folder / "cache")}
        subprocess.run(
            command, cwd=home, env=environment, stdout=output, stderr=output, check=False
        )
    title = f"{name} {installed.version}"
    if not result.exists():
        return f"{title}: no result"
    data = json.loads(result.read_text(encoding="utf-8"))
    total = {
        figure: sum(lang[figure] for lang in data["languages"].values())
        for figure in ("reached", "topics", "conversations", "complete")
    }
    lines = [
        f"{title}: {total['reached']}/{total['topics']} intents, {total['conversations']} "
        f"conversations, {total['complete']}/{len(data['languages'])} languages complete, "
        f"{_cpu_seconds() - before:.0f} s of CPU"
    ]
    for one in (one for one in data["findings"] if one["severity"] == "fault"):
        place = f"{one['file']}:{one['line']}: " * bool(one["line"])
        lines.append(f"    {place}{one['title']} [{' '.join(one['languages'])}]")
    return "\n".join(lines)


def _cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--budget", default="120", help="seconds for each skill")
    parser.add_argument("--lang", help="default: all of each skill's")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    flags = [f"--ovos-budget={arguments.budget}"]
    flags += [f"--ovos-lang={arguments.lang}"] if arguments.lang else []
    for name in arguments.names or [f"ovos-skill-{n}" for n in f"{TUNED_ON} {FRESH}".split()]:
        print(explore(name, arguments.folder.resolve(), flags), flush=True)


if __name__ == "__main__":
    main()
