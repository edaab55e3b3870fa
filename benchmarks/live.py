"""How much `run --bus` decides on real processes, and whether it agrees with a run in process.

    thalovant-conformance run --json alpha.json
    python benchmarks/live.py alpha.json

It starts the installed ovos-messagebus, ovos-core, ovos-audio and ovos-gui on loopback, in
throwaway homes. Further arguments go to `thalovant-conformance run`. It exits with 1 if a verdict
differs, or if the stack is not left as it was found.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

import websocket

from thalovant_conformance import probes
from thalovant_conformance.drivers.base import processes
from thalovant_conformance.drivers.components import engines
from thalovant_conformance.live.survey import STAGES

#: ovos-audio with an engine that makes no sound.
AUDIO = """
from ovos_audio.service import PlaybackService
from ovos_plugin_manager.templates.tts import TTS
from ovos_utils import wait_for_exit_signal

class Mute(TTS):
    available_languages = {"en-US"}
    def get_tts(self, sentence, wav_file, **options):
        open(wav_file, "wb").close()
        return wav_file, None

service = PlaybackService(tts=Mute(), disable_ocp=True)
service.start()
wait_for_exit_signal()
"""
OUTCOMES = {"green": "holds", "gap-closed": "holds", "xfail": "fails", "fail": "fails"}


def configuration(folder: Path) -> dict:
    """The shipped one, with the engines set up as in process, and no plugin that dials out."""
    rows = [row for row in engines.TABLE if all(map(probes.holds, row.needs))]
    wanted = {*(row.plugin_id for row in rows), *STAGES}
    intents = {"blacklisted_pipelines": sorted(entry_points(group="opm.pipeline").names - wanted)}
    for row in rows:
        intents[row.plugin_id] = intents[row.name] = row.config(folder / row.name)
    return {
        "intents": intents,
        "enable_old_audioservice": False,
        "tts": {"fallback_module": ""},
        "play_wav_cmdline": "true %1",
        "play_mp3_cmdline": "true %1",
        "gui_websocket": {"host": processes.HOST, "base_port": processes.free_port()},
    }


def ask(url: str, topic: str, answer: str, seconds: float = 30) -> dict | None:
    with closing(websocket.create_connection(url, timeout=seconds)) as socket:
        socket.send(json.dumps({"type": topic, "data": {}, "context": {}}))
        try:
            while (frame := json.loads(socket.recv()))["type"] != answer:
                pass
        except websocket.WebSocketTimeoutException:
            return None
        return frame["data"]


@contextmanager
def stack(folder: Path) -> Iterator[str]:
    (folder / "audio.py").write_text(AUDIO, encoding="utf-8")
    commands = {"ovos_core": ["-m", "ovos_core"], "ovos_audio": [folder / "audio.py"]}
    commands["ovos_gui"] = ["-m", "ovos_gui"]
    readiness = {"ovos_core": "skills", "ovos_audio": "audio", "ovos_gui": "gui_service"}
    with ExitStack() as running:
        relay = running.enter_context(processes.messagebus(folder / "bus"))
        config = configuration(folder) | relay.config
        started = {
            name: running.enter_context(
                processes.running([sys.executable, *words], folder / name, config=config)
            )
            for name, words in commands.items()
            if find_spec(name)
        }
        for name, process in started.items():
            topic = f"mycroft.{readiness[name]}.is_ready"
            process.wait_until(
                lambda t=topic: (ask(relay.url, t, f"{t}.response", 1) or {}).get("status"), 900
            )
        print(f"Running: ovos_messagebus, {', '.join(started)}")
        yield relay.url


def state(url: str) -> dict:
    return {
        "intents": ask(url, "ovos.intent.list", "ovos.intent.list.response"),
        "skills": ask(url, "ovos.skills.list", "ovos.skills.list.response"),
        "default session": ask(url, "ovos.session.sync", "ovos.session.update_default"),
    }


def compare(live: dict, reference: dict) -> list[str]:
    """Print the counts, and give each clause and test on which the two runs disagree."""
    decided = {
        name: clause for name, clause in live["clauses"].items() if clause["status"] in OUTCOMES
    }
    must = Counter(
        clause["status"]
        for clause in decided.values()
        if clause["level"] == "MUST" and live["specs"][clause["spec"]]["kind"] != "behaviour"
    )
    print(f"MUST clauses decided: {must.total()} {dict(must)}; of any level: {len(decided)}")
    newer = live["tests"].keys() - reference["tests"].keys()
    comparable = {
        name
        for name, clause in reference["clauses"].items()
        if clause.get("tests") == live["clauses"].get(name, {}).get("tests")
    }
    differences = [
        f"{name}: {clause['status']} live, {other} in process"
        for name, clause in live["clauses"].items()
        if clause["status"] in (*OUTCOMES, "error")
        and name in comparable
        and clause["status"] != (other := reference["clauses"][name]["status"])
    ]
    ran = {n: t for n, t in live["tests"].items() if t["outcome"] not in ("skipped", "not-run")}
    print(f"Tests that ran to a verdict: {len(ran)}")
    tests, clauses = newer & ran.keys(), decided.keys() - comparable
    if tests or clauses:
        print(f"Changed since the reference, so not compared: {len(tests)} tests, ", end="")
        print(f"{len(clauses)} clauses")
    return differences + [
        f"{name}: {test['outcome']} live, {other} in process"
        for name, test in ran.items()
        if name not in newer and test["outcome"] != (other := reference["tests"][name]["outcome"])
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path, help="the report of a whole run in process")
    parser.add_argument("--json", type=Path, help="keep the live run's report here")
    options, more = parser.parse_known_args()
    reference = json.loads(options.reference.read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as folder, stack(Path(folder)) as url:
        path = options.json or Path(folder, "live.json")
        command = [sys.executable, "-m", "thalovant_conformance", "run", "--brief", "--bus", url]
        command += ["--stack", reference["stack"]["name"], "--json", str(path), *more]
        before, began = state(url), time.monotonic()
        subprocess.call(command)
        seconds, after = time.monotonic() - began, state(url)
        live = json.loads(path.read_text(encoding="utf-8"))
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    faults = compare(live, reference)
    faults += [f"not left as found: {what}" for what in before if before[what] != after[what]]
    print(f"Seconds: {seconds:.0f}; the run in process took {reference['seconds']:.0f}")
    print(f"CPU seconds of all processes, from their start: {usage.ru_utime + usage.ru_stime:.0f}")
    print("\n".join(faults) or "Every verdict agrees, and the stack is as it was found.")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
