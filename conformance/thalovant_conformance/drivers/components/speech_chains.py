"""Real ovos-audio around the dialog and tts chains, with a voice and a speaker that take notes."""

from __future__ import annotations

import wave
from pathlib import Path
from queue import Queue
from typing import Any
from unittest import mock

from ... import patches, probes
from ..base.bench import Bench
from ..base.trace import Trace

#: Noted with `text` and `path` for each synthesis, and with `path` for each playback.
SYNTHESIZED, PLAYED = "@voice.synthesized", "@speaker.played"


def write_silence(path: Path | str) -> str:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(bytes(320))
    return str(path)


def start(bench: Bench) -> None:
    probes.need("ovos-audio")
    cache = {"preloaded_cache": str(bench.folder), "enable_cache": False}
    bench.configure({"enable_old_audioservice": False, "g2p": {"module": ""}})
    bus = bench.bus
    from ovos_audio import playback
    from ovos_audio.service import PlaybackService
    from ovos_plugin_manager.templates.tts import TTS
    from ovos_plugin_manager.utils import tts_cache

    def get_tts(_: Any, sentence: str, wav_file: str, *args: Any, **kwargs: Any) -> Any:
        bench.note(SYNTHESIZED, {"text": sentence, "path": wav_file})
        Path(wav_file).parent.mkdir(parents=True, exist_ok=True)
        return write_silence(wav_file), None

    def boot() -> Any:
        voice = type("Voice", (TTS,), {"get_tts": get_tts})(config=cache)
        service = PlaybackService(
            bus=bus, tts=voice, disable_ocp=True, disable_fallback=True, validate_source=False
        )
        voice.init(bus, service.playback_thread)
        return service

    for owner, name, value in (
        (playback, "play_audio", lambda path: bench.note(PLAYED, {"path": path})),
        (TTS, "queue", Queue()),
        (TTS, "playback", None),
        # So that no test finds another's speech in the cache.
        (tts_cache, "get_tmp_cache_dir", lambda folder: str(bench.folder / folder)),
    ):
        bench.cleanup.enter_context(mock.patch.object(owner, name, value))
    bench.cleanup.enter_context(patches.without_config_watcher())
    service = bench.result_of(boot)
    bench.cleanup.callback(bench.do, service.playback_thread.shutdown)


def speak(bench: Bench, text: str, **context: Any) -> Trace:
    """A skill's request to speak."""
    data = {"utterance": text, "lang": "en-US", "meta": {"skill": "speaker.test"}}
    return bench.emit("speak", data, skill_id="speaker.test", **context)
