"""Sampling a template of 33 million sentences, against listing one of 4,096."""

import sys
import tempfile
import timeit
from pathlib import Path

from ovos_spec_tools import expand

from pytest_thalovant._project.locale import Locale


def template(optional_words: int) -> str:
    return "go " + " ".join(f"[w{number}]" for number in range(optional_words))


def main() -> int:
    with tempfile.TemporaryDirectory() as empty:
        locale = Locale(Path(empty), "en-US")
        sampling = min(timeit.repeat(lambda: locale.sentences(template(25), 4), number=1))
    listing = min(timeit.repeat(lambda: expand(template(12)), number=1, repeat=2))
    print(f"sampling 2**25 / listing 2**12: {sampling / listing:.4f} (target: under 1)")
    return sampling >= listing


if __name__ == "__main__":
    sys.exit(main())
