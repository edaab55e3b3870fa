"""Real ovos-audio around the dialog and tts chains, with a voice and a speaker that take notes."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ... import probes
from ..base.bench import Bench
from ..base.trace import Trace
from . import audio

#: Noted with `text`, `lang` and `path` for each synthesis, and with `path` for each playback.
SYNTHESIZED, PLAYED = "@voice.synthesized", "@speaker.played"


def write_silence(path: Path | str) -> str:
    Path(path).write_bytes(audio.wav(""))
    return str(path)


def start(bench: Bench) -> None:
    probes.need("ovos-audio")
    cache = {"preloaded_cache": str(bench.folder), "enable_cache": False}
    bench.configure({"enable_old_audioservice": False, "g2p": {"module": ""}})
    bench.start()

    def get_tts(_: Any, sentence: str, wav_file: str, lang: Any = None, **kwargs: Any) -> Any:
        bench.note(SYNTHESIZED, {"text": sentence, "lang": lang, "path": wav_file})
        Path(wav_file).parent.mkdir(parents=True, exist_ok=True)
        return write_silence(wav_file), None

    service = audio.start_service(
        bench,
        lambda path: bench.note(PLAYED, {"path": path}),
        engine=lambda: audio.engine_class(get_tts=get_tts)(config=cache),
        disable_fallback=True,
        validate_source=False,
    )
    bench.do(lambda: service.tts.init(bench.bus, service.playback_thread))


def speak(bench: Bench, text: str, **context: Any) -> Trace:
    """A skill's request to speak."""
    data = {"utterance": text, "lang": "en-US", "meta": {"skill": "speaker.test"}}
    return bench.emit("speak", data, skill_id="speaker.test", **context)
