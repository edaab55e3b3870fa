"""What golden rows cost under `--ovos-audit`, against ovos-core's own matching of them.

Usage: audit_rows.py [ROWS]. Times are CPU seconds, from the second row to the last.
"""

import json
import os
import shutil
import sys
import tempfile
import time
import warnings
from pathlib import Path

import pytest

ROWS = int(sys.argv[1]) if len(sys.argv) > 1 else 5000
TARGET = 1.5
EXAMPLE = Path(__file__).parents[1] / "examples/tea-skill"
# Each differs from the others, or the engines' caches would answer.
SENTENCES = [f"brew me some blend{number} tea" for number in range(ROWS)]


class Stopwatch:
    def __init__(self) -> None:
        self.ends: list[float] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call":
            self.ends.append(time.process_time())


def cost_of_items(file: Path) -> float:
    watch = Stopwatch()
    options = ["-p", "no:terminal", "-p", "no:randomly", "--rootdir", str(file.parent)]
    assert pytest.main([str(file), *options], plugins=[watch]) == 0
    assert len(watch.ends) == ROWS
    return watch.ends[-1] - watch.ends[0]


def cost_of_matching(root: Path) -> tuple[float, float]:
    """Of the core's utterance handler, and of the pipeline's stages with no core around them."""
    from ovos_bus_client.message import Message
    from ovos_bus_client.session import Session

    from pytest_thalovant._options import Options
    from pytest_thalovant._voice.boot import open_voice
    from pytest_thalovant._voice.routing import MATCH_ONLY

    def message(text: str) -> Message:
        session = {**Session("bench").serialize(), "pipeline": voice._engine.stages}
        data = {"utterances": [text], "lang": "en-US"}
        return Message("recognizer_loop:utterance", data, {"session": session, MATCH_ONLY: True})

    # A fifth of the rows is enough for the rate, and keeps the run short.
    part = SENTENCES[: max(ROWS // 5, 1)]
    with open_voice(Options(root=root)) as voice:
        core = voice._engine._router._get_pipeline.__self__
        voice.match("brew some tea")
        messages = [message(text) for text in part]
        start = time.process_time()
        for one in messages:
            core.handle_utterance(one)
        whole = time.process_time() - start
        messages = [message(text.replace("blend", "leaf")) for text in part]
        stages = core.get_pipeline(Session.deserialize(messages[0].context["session"]))
        start = time.process_time()
        for one in messages:
            assert any(match(one.data["utterances"], "en-US", one) for _, match in stages)
        bare = time.process_time() - start
    return whole * (ROWS - 1) / len(part), bare * (ROWS - 1) / len(part)


def main() -> int:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = scratch
        root = Path(shutil.copytree(EXAMPLE, Path(scratch, "tea")))
        rows = (json.dumps({"utterance": text, "expected_intent": "brew"}) for text in SENTENCES)
        (root / "golden_utterances.jsonl").write_text("\n".join(rows))
        (root / "test_nothing.py").write_text(
            f"import pytest\n@pytest.mark.parametrize('n', range({ROWS}))\ndef test(n): pass\n"
        )
        empty = cost_of_items(root / "test_nothing.py")
        audit = cost_of_items(root / "golden_utterances.jsonl")
        core, stages = cost_of_matching(root)
    ratio = (audit - empty) / core
    print(f"{ROWS} rows: audit {audit:.1f} s, empty items {empty:.1f} s, ovos-core {core:.1f} s")
    print(f"audit less pytest / ovos-core's matching: {ratio:.2f} (target: at most {TARGET})")
    print(f"audit less pytest / the bare stages: {(audit - empty) / stages:.2f}")
    return ratio > TARGET


if __name__ == "__main__":
    sys.exit(main())
