"""What one more isolated test costs with `voice` and with plain ovoscope, on the same stages.

    python benchmarks/one_more_test.py [hello-world date-time weather alerts] [padacioso padatious]

Needs the `testing` extra, ovos-padatious, ovos-adapt-parser and those ovos-skill packages.
Each side is one pytest run, in which the first test of each case only warms up. Models come from
your engine cache, so only the first run trains, and ovoscope is handed the same files.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

SENTENCES = {
    "hello-world": "how are you",
    "date-time": "what time is it",
    "weather": "what is the weather like",
    "alerts": "did i miss any alarms",
}
ENGINES = ("padacioso", "padatious")
COMMON = """
import json, os, shutil, time
from pathlib import Path
import pytest, requests

HERE = Path(__file__).parent
CASES = json.loads(os.environ["CASES"])

def offline(*args, **kwargs):
    raise requests.ConnectionError("offline")

requests.Session.request = offline
"""
CONFTEST = """
import json, time
import pytest

samples = {}

@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    wall, cpu = time.perf_counter(), time.process_time()
    result = yield
    case = "{skill} {engine}".format(**item.callspec.params)
    samples.setdefault(case, []).append([time.perf_counter() - wall, time.process_time() - cpu])
    return result

def pytest_sessionfinish():
    with open("samples.json", "w") as file:
        json.dump(samples, file)
"""
VOICE = """
def case(skill, engine, sentence, n):
    skills = [f"ovos-skill-{skill}.openvoiceos"]
    marks = [pytest.mark.ovos(skills=skills, pipeline=[engine, "adapt"], load_timeout=600)]
    return pytest.param(skill, engine, sentence, n, marks=marks)

@pytest.mark.ovos_allow_errors  # The weather service cannot be reached.
@pytest.mark.parametrize("skill, engine, sentence, n", [case(*one) for one in CASES])
def test(voice, skill, engine, sentence, n):
    turn = voice.say(sentence)
    assert turn.stage == f"{engine}-high" and turn.spoken
    if n == 0:
        from pytest_thalovant._voice.pipeline import choose

        stages = choose([engine, "adapt"], [], {}).stages
        (HERE / f"{engine}.json").write_text(json.dumps(stages))
        if engine == "padatious":
            shutil.copytree(Path(os.environ["XDG_DATA_HOME"], "mycroft/intent_cache"), HERE / skill)
"""
OVOSCOPE = """
from ovos_bus_client import Message, Session
from ovoscope import CaptureSession, get_minicroft

@pytest.mark.parametrize("skill, engine, sentence, n", CASES)
def test(skill, engine, sentence, n):
    if n == 0 and engine == "padatious":
        models = Path.home() / ".local/share/mycroft/intent_cache"
        shutil.rmtree(models, ignore_errors=True)
        shutil.copytree(HERE / skill, models)
    stages = json.loads((HERE / f"{engine}.json").read_text())
    skills = [f"ovos-skill-{skill}.openvoiceos"]
    croft = get_minicroft(skills, default_pipeline=stages, max_wait=600)
    try:
        capture = CaptureSession(croft)
        data = {"utterances": [sentence], "lang": "en-US"}
        context = {"session": Session("kitchen").serialize()}
        capture.capture(Message("recognizer_loop:utterance", data, context))
        [match] = [m for m in capture.finish() if m.msg_type == "ovos.intent.matched"]
        assert engine in match.data["pipeline_id"]
    finally:
        croft.stop()
"""


def one_more(folder, tests, cases, count, *arguments):
    """The mean wall and CPU seconds of `count` tests after the first, by case."""
    Path(folder, "conftest.py").write_text(CONFTEST)
    Path(folder, "test_it.py").write_text(COMMON + tests)
    listed = [(*case, SENTENCES[case[0]], n) for case in cases for n in range(count + 1)]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    environment |= {"HOME": folder, "CASES": json.dumps(listed)}
    if tests is VOICE:
        environment["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME") or f"{Path.home()}/.cache"
    command = [sys.executable, "-m", "pytest", "-x", "-p", "no:randomly", "-Wignore", *arguments]
    done = subprocess.run(
        [*command, "--show-capture=no"], cwd=folder, env=environment, stdout=subprocess.PIPE
    )
    if done.returncode:
        sys.exit(done.stdout[-3000:].decode(errors="replace"))
    samples = json.loads(Path(folder, "samples.json").read_text())
    return {
        case: [statistics.mean(column) for column in zip(*rows[1:], strict=True)]
        for case, rows in samples.items()
    }


def main(words):
    if unknown := set(words) - {*SENTENCES, *ENGINES}:
        sys.exit(f"choose among {', '.join([*SENTENCES, *ENGINES])}, not {', '.join(unknown)}")
    skills = [skill for skill in SENTENCES if skill in words] or SENTENCES
    engines = [engine for engine in ENGINES if engine in words] or ENGINES
    cases = [(skill, engine) for skill in skills for engine in engines]
    with tempfile.TemporaryDirectory() as folder:
        ours = one_more(folder, VOICE, cases, 20)
        theirs = one_more(folder, OVOSCOPE, cases, 1, "-p", "no:thalovant")
    print(f"{'':22}{'voice':>8}{'ovoscope':>10}{'ratio':>7}   CPU:{'voice':>7}{'ovoscope':>10}")
    for case, (wall, cpu) in ours.items():
        their_wall, their_cpu = theirs[case]
        print(
            f"{case:22}{wall:8.3f}{their_wall:10.2f}{their_wall / wall:7.1f}"
            f"{cpu:14.3f}{their_cpu:10.2f}{their_cpu / cpu:7.1f}"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
