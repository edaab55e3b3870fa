"""Real ovos-dinkum-listener, with a scripted microphone, wake words and speech recogniser."""

from __future__ import annotations

import threading
import time
from collections import Counter
from collections.abc import Callable
from queue import Queue
from typing import Any

from pytest_thalovant.rig import packaged_config

from ... import patches, probes
from ..base import sabotage
from ..base.bench import Bench
from ..base.trace import Trace
from ..dialects import spellings

#: Noted with `lang`, and with `audio`: the distinct bytes in what the recogniser was given.
TRANSCRIBED = "@stt.asked"
#: The same, for the recogniser of `add_fallback`.
SECOND_OPINION = "@fallback-stt.asked"
WAKE_WORD, STAND_UP_WORD = "hey_mycroft", "wake_up"
#: Every byte of scripted speech.
VOICE = 0x55
FORMAT = {"sample_rate": 8000, "sample_width": 2, "channels": 1}

_CHUNK_BYTES, _CHUNK_SECONDS = 3200, 0.2
_SPEECH, _SILENCE = bytes([VOICE]) * _CHUNK_BYTES, bytes(_CHUNK_BYTES)


def reporting(lang: str) -> dict[str, Any]:
    """What a language-identifying audio transformer adds, in the spec's form and upstream's."""
    return {"session": {"session_id": "default", "detected_lang": lang}, "stt_lang": lang}


def _spoken(word: str) -> bytes:
    return word.encode().ljust(_CHUNK_BYTES, b"\0")


class Listener:
    """Make it before the bench or core starts; it starts with it.

    When its settings change, the service looks for its microphone in an undocumented section.
    `names_microphone_twice=False` leaves that section out, as a deployer would.
    """

    def __init__(self, bench: Bench, *, names_microphone_twice: bool = True) -> None:
        probes.need("ovos-dinkum-listener")
        from ovos_plugin_manager.utils import PluginTypes

        #: What the recogniser answers: (text, confidence) pairs, or an exception to raise.
        self.transcripts: list[tuple[str, float]] | Exception = [("hello there", 1.0)]
        #: Called at the start, for the parts that a program which embeds the service hands it.
        self.own_parts: Callable[[], dict[str, Any]] = dict
        self._bench = bench
        self._chunks: Queue[bytes | None] = Queue()
        self._heard: Counter[str] = Counter()
        self._config_watchers: list[Callable[[], None]] = []
        self._detector = bench.fresh("detector")
        recogniser = bench.fresh("stt")
        microphone, vad = f"{recogniser}-microphone", f"{recogniser}-vad"
        bench.offer(PluginTypes.MIC.value, microphone, self._microphone_class())
        bench.offer(PluginTypes.VAD.value, vad, _vad_class())
        bench.offer(PluginTypes.WAKEWORD.value, self._detector, _detector_class())
        bench.offer(PluginTypes.STT.value, recogniser, self._recogniser_class())
        bench.configure(
            {
                "listener": {
                    **FORMAT,
                    "remove_silence": False,
                    "VAD": {"module": vad},
                    "microphone": {"module": microphone},
                },
                "stt": {"module": recogniser, "fallback_module": ""},
                "hotwords": {word: {"active": False} for word in packaged_config()["hotwords"]},
            }
        )
        if names_microphone_twice:
            bench.configure({"microphone": {"module": microphone}})
        else:
            # Else it might open a real microphone.
            bench.hide(PluginTypes.MIC.value)
        self.add_wake_word(WAKE_WORD)
        self.add_wake_word(STAND_UP_WORD, listen=False, wakeup=True)
        bench.when_started(self._start)

    def add_wake_word(self, word: str, **settings: Any) -> None:
        """Before the start. `stt_lang` ties it to a language."""
        entry = {"module": self._detector, "active": True, "listen": True, **settings}
        self._bench.configure({"hotwords": {word: entry}})

    def stand_in_for_shipped_microphone(self) -> None:
        """Before the start. The scripted microphone takes the name of the default plugin."""
        from ovos_plugin_manager.utils import PluginTypes

        name = packaged_config()["listener"]["microphone"]["module"]
        self._bench.hide(PluginTypes.MIC.value)
        self._bench.offer(PluginTypes.MIC.value, name, self._microphone_class())
        self._bench.configure({"listener": {"microphone": {"module": name}}})

    def use_voice_detector(self, **members: Any) -> None:
        """Before the start. A voice activity detector with these methods of its own."""
        from ovos_plugin_manager.utils import PluginTypes

        name = self._bench.fresh("vad")
        self._bench.offer(PluginTypes.VAD.value, name, type("OwnVad", (_vad_class(),), members))
        self._bench.configure({"listener": {"VAD": {"module": name}}})

    def add_fallback(self, *transcripts: tuple[str, float]) -> None:
        """Before the start. A second recogniser, which makes these of any speech."""
        from ovos_plugin_manager.utils import PluginTypes

        name = self._bench.fresh("stt")

        def transcribe(_: Any, audio: Any, lang: str | None = None) -> list[tuple[str, float]]:
            self._bench.note(SECOND_OPINION, {"lang": lang, "audio": sorted(set(audio.frame_data))})
            return list(transcripts)

        second = type("Fallback", (self._recogniser_class(),), {"transcribe": transcribe})
        self._bench.offer(PluginTypes.STT.value, name, second)
        self._bench.configure({"stt": {"fallback_module": name}})

    def save_settings(self, change: dict[str, Any]) -> None:
        """The user saves a change to the configuration, while the service runs."""
        self._bench.emit("configuration.patch", {"config": change})
        for watcher in self._config_watchers:
            self._bench.do(watcher)

    def hear(self, *words: str, speech: bool = True) -> Trace:
        """These wake words, a command or else a long silence, and the pause that ends a capture."""
        chunks = [chunk for word in words for chunk in (_spoken(word), _spoken(word), _SILENCE)]
        chunks += [_SPEECH] * 6 + [_SILENCE] * 7 if speech else [_SILENCE] * 60
        return self._play(chunks)

    def hear_sounds(self, *sounds: str | int) -> Trace:
        """One chunk for each: a word, or the value of all its bytes, where 0 is silence."""
        return self._play(
            [_spoken(s) if isinstance(s, str) else bytes([s]) * _CHUNK_BYTES for s in sounds]
        )

    def _play(self, chunks: list[bytes]) -> Trace:
        def play() -> None:
            for chunk in () if sabotage.is_on("silence") else chunks:
                self._chunks.put(chunk)
                time.sleep(_CHUNK_SECONDS)

        return self._bench.do(play)

    def miss_a_chunk(self) -> Trace:
        """The microphone has no audio in time, which it reports as None."""
        return self._bench.do(lambda: self._chunks.put(None))

    def ask(self, topic: str, **session: Any) -> Trace:
        """A request in the listener's spelling of `topic`, by default in `default`."""
        self._bench.timeline.come_to_rest()
        spelled = spellings.heard_as(topic, self._heard)
        return self._bench.emit(spelled, session={"session_id": "default", **session})

    def _recogniser_class(self) -> type:
        from ovos_plugin_manager.templates.stt import STT

        def transcribe(_: Any, audio: Any, lang: str | None = None) -> list[tuple[str, float]]:
            self._bench.note(TRANSCRIBED, {"lang": lang, "audio": sorted(set(audio.frame_data))})
            if isinstance(self.transcripts, Exception):
                raise self.transcripts
            return list(self.transcripts)

        members = {
            "transcribe": transcribe,
            "execute": lambda *_, **__: "",
            "available_languages": {"en-US", "de-DE", "fr-FR", "pt-PT"},
        }
        return type("Recogniser", (STT,), members)

    def _microphone_class(self) -> type:
        from ovos_plugin_manager.templates.microphone import Microphone

        members = {
            "__init__": lambda mic: Microphone.__init__(mic, *FORMAT.values(), _CHUNK_BYTES),
            "start": lambda _: None,
            "read_chunk": lambda _: self._chunks.get(),
            "stop": lambda _: self._chunks.put(None),
        }
        return type("Mic", (Microphone,), members)

    def _start(self) -> None:
        from ovos_dinkum_listener.service import OVOSDinkumVoiceService

        bench = self._bench
        bench.cleanup.enter_context(patches.without_config_watcher(self._config_watchers))
        ready = threading.Event()
        before = spellings.subscriptions(bench)
        running = bench.result_of(
            lambda: OVOSDinkumVoiceService(
                on_ready=ready.set,
                watchdog=None,
                bus=bench.bus,
                daemon=True,
                **self.own_parts(),
            )
        )
        bench.do(running.start)
        bench.cleanup.callback(_stop, running)
        if not bench.timeline.run_until(ready.is_set, 30) or not running.is_alive():
            raise RuntimeError(f"the listener did not start:\n{bench.table()}")
        self._heard = spellings.subscriptions(bench) - before


def _stop(running: Any) -> None:
    running.stop()
    running.join(30)
    # The service leaves the thread of its last capture waiting for more audio.
    running.stt.stream_stop()


def _vad_class() -> type:
    from ovos_plugin_manager.templates.vad import VADEngine

    return type("Vad", (VADEngine,), {"is_silence": lambda _, chunk: not any(chunk)})


def _detector_class() -> type:
    from ovos_plugin_manager.templates.hotwords import HotWordEngine

    def update(detector: Any, chunk: bytes) -> None:
        if chunk == _spoken(detector.key_phrase):
            detector.fired = True

    def found_wake_word(detector: Any, *_: Any) -> bool:
        return bool(vars(detector).pop("fired", False))

    members = {"update": update, "found_wake_word": found_wake_word}
    return type("Detector", (HotWordEngine,), members)
