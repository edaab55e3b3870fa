"""Real ovos-audio, between a scripted speech engine and a loudspeaker that only takes notes."""

from __future__ import annotations

import io
import threading
import time
import wave
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ovos_bus_client.message import Message
from ovos_bus_client.session import Session

from ... import patches, probes
from ..base.bench import Bench
from ..base.trace import Trace
from ..dialects import spellings

#: Noted with `text`, `lang` and `engine` ("main" or "fallback").
SYNTHESISED = "@tts.asked"
#: Noted with `sound`, the label of the audio, and the file's `suffix`.
PLAYING, FINISHED, CUT = "@speaker.playing", "@speaker.finished", "@speaker.cut"
#: Noted with `format`, the one that the program which was started plays.
LAUNCHED = "@speaker.launched"
#: How long every sound and every synthesised sentence lasts.
SECONDS = 3

_RATE = 100


def wav(label: str) -> bytes:
    """A WAV file whose samples spell `label`."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 1, _RATE, 0, "NONE", ""))
        file.writeframes(label.encode().ljust(SECONDS * _RATE, b"\0"))
    return buffer.getvalue()


def label_of(audio: bytes) -> str | None:
    try:
        with wave.open(io.BytesIO(audio)) as file:
            return file.readframes(file.getnframes()).rstrip(b"\0").decode(errors="replace")
    except (wave.Error, EOFError):
        return None


def sounds(trace: Trace, event: str = PLAYING) -> list[str]:
    """The labels of what began to play (or finished, or was cut), in order."""
    return [note.data["sound"] for note in trace.all(event)]


class _Player:
    """Stands for the player process that `play_audio` would start."""

    def __init__(self, bench: Bench, uri: str) -> None:
        path = Path(str(uri).removeprefix("file://"))
        self._bench = bench
        self._data = {"sound": label_of(path.read_bytes()), "suffix": path.suffix}
        self._over = threading.Event()
        bench.note(PLAYING, self._data)
        self.timer = threading.Timer(SECONDS, self._end, [FINISHED])
        self.timer.daemon = True
        self.timer.start()

    def poll(self) -> int | None:
        return 0 if self._over.is_set() else None

    def wait(self, timeout: float | None = None) -> int | None:
        self._over.wait(timeout)
        return self.poll()

    def terminate(self) -> None:
        self.timer.cancel()
        self._end(CUT)

    communicate = wait
    kill = terminate

    def _end(self, event: str) -> None:
        if not self._over.is_set():
            self._bench.note(event, self._data)
            self._over.set()


class AudioOutput:
    """Make it before the bench or core starts; it starts with it.

    As shipped it serves the session `default` alone; `serves_all` lifts that. Speech is labelled
    with its text. Nothing finishes playing until time passes: see `play_out`.
    """

    def __init__(self, bench: Bench, *, serves_all: bool = False) -> None:
        probes.need("ovos-audio")
        #: The main engine raises for these sentences.
        self.unspeakable: set[str] = set()
        #: What the engines report beside the audio, such as "HH:0.1 AH:0.3".
        self.phonemes: str | None = None
        #: Whether the engines write bare samples instead of WAV.
        self.headerless = False
        #: How long the engines take over a sentence.
        self.synthesis_seconds = 0.0
        self._bench = bench
        self._serves_all = serves_all
        self._picks_programs = False
        self._connects_itself = False
        self._players: list[_Player] = []
        self._heard: Counter[str] = Counter()
        self._config_watchers: list[Callable[[], None]] = []
        bench.configure({"enable_old_audioservice": False, "tts": {"fallback_module": ""}})
        #: The main engine's name in the configuration.
        self.engine = self._offer_engine("main", "module")
        bench.when_started(self._start)

    def add_fallback_engine(self) -> None:
        self._offer_engine("fallback", "fallback_module")

    def use_engine_without_settings(self) -> None:
        """Before the start: the configuration names the main engine, and has no block for it."""
        self.engine = self._offer_engine("main", "module", has_settings=False)

    def let_it_connect_itself(self) -> None:
        """Before the start: as from its command, the service is handed no bus and no choices."""
        self._connects_itself = True
        self._bench.configure({"disable_ocp": True})

    def use_streaming_engine(self) -> None:
        """Before the start: an engine that hands its sound over while it makes it."""
        from ovos_plugin_manager.templates.tts import StreamingTTS, StreamingTTSCallbacks
        from ovos_plugin_manager.utils import PluginTypes

        async def stream_tts(_: Any, sentence: str) -> AsyncIterator[bytes]:
            yield wav(sentence)

        def init(engine: Any, bus: Any, playback: Any) -> None:
            callbacks = StreamingTTSCallbacks(bus, play_args=["player"], tts_config=engine.config)
            StreamingTTS.init(engine, bus, playback, callbacks)

        def player(*_: Any, **__: Any) -> Any:
            chunks: list[_Player] = []

            def write(chunk: bytes) -> None:
                chunks.append(self._play(self._write(chunk, "wav")))
                chunks[-1].wait()

            def cut() -> None:
                for chunk in chunks:
                    chunk.terminate()

            pipe = SimpleNamespace(write=write, flush=lambda: None, close=lambda: None)
            return SimpleNamespace(stdin=pipe, wait=lambda: 0, terminate=cut, kill=cut)

        self._bench.cleanup.enter_context(patches.streamed_audio_piped_to(player))
        members = {"__del__": lambda _: None, "init": init, "stream_tts": stream_tts}
        name = self._bench.fresh("streaming-tts")
        self._bench.offer(PluginTypes.TTS.value, name, type("Streaming", (StreamingTTS,), members))
        settings = {"enable_cache": False, "enable_streaming": True}
        self._bench.configure({"tts": {"module": name, name: settings}})

    def use_a_program_for_each_format(self) -> None:
        """Before the start: upstream's `play_audio` chooses between a WAV and an MP3 player."""
        self._picks_programs = True
        self._bench.configure({f"play_{kind}_cmdline": f"{kind} %1" for kind in ("wav", "mp3")})

    def change_voice(self) -> None:
        """The user saves another voice in the configuration, while the service runs."""
        self.save({"tts": {self.engine: {"enable_cache": False, "voice": "another"}}})

    def save(self, change: dict[str, Any]) -> None:
        """The user saves these settings, while the service runs."""
        self._bench.emit("configuration.patch", {"config": change})
        for watcher in self._config_watchers:
            # ovos-config logs what a watcher raises, such as a failed restart of a thread.
            self._bench.do(partial(_carrying_on, watcher))

    def file(self, label: str, suffix: str = "wav") -> str:
        """The path of a new sound, which is WAV whatever its `suffix`."""
        return self._write(wav(label), suffix)

    def message(self, topic: str, data: Any = None, **session: Any) -> Message:
        """A skill's request, in the service's spelling of `topic`, by default in `default`."""
        self._bench.timeline.come_to_rest()
        # A whole session, as a skill sends: ovos-audio 2.1 acts twice on a partial one.
        whole = {**Session(session.get("session_id") or "default").serialize(), **session}
        context = {"session": whole, "skill_id": "speaker.test"}
        return Message(spellings.heard_as(topic, self._heard), data or {}, context)

    def ask_verbatim(self, topic: str, data: Any = None, **session: Any) -> Trace:
        """As `ask`, for a clause that is about the topic's name too."""
        request = self.message(topic, data, **session)
        request.msg_type = topic
        return self._bench.begin_emit(request).so_far

    def ask(self, topic: str, data: Any = None, **session: Any) -> Trace:
        """Send such a request, and give what the service does before any time passes."""
        return self._bench.begin_emit(self.message(topic, data, **session)).so_far

    def speak(self, text: str, data: Any = None, **session: Any) -> Trace:
        return self.ask("ovos.utterance.speak", {"utterance": text, **(data or {})}, **session)

    def queue(self, label: str, data: Any = None, **session: Any) -> Trace:
        return self.ask("ovos.audio.queue", {"uri": self.file(label), **(data or {})}, **session)

    def play_out(self) -> Trace:
        """Let time pass for five sounds, and give everything since the start."""
        self._bench.elapse(5 * SECONDS + 1)
        return self._bench.everything()

    def _write(self, content: bytes, suffix: str) -> str:
        path = self._bench.folder / f"{self._bench.fresh('sound')}.{suffix}"
        path.write_bytes(content)
        return str(path)

    def _offer_engine(self, role: str, setting: str, *, has_settings: bool = True) -> str:
        from ovos_plugin_manager.utils import PluginTypes

        def get_tts(_: Any, sentence: str, wav_file: str, lang: Any = None) -> tuple[str, Any]:
            self._bench.note(SYNTHESISED, {"text": sentence, "lang": lang, "engine": role})
            if self.synthesis_seconds:
                time.sleep(self.synthesis_seconds)
            if role == "main" and sentence in self.unspeakable:
                raise RuntimeError("the engine cannot say that")
            if self.headerless:
                return self._write(bytes(_RATE), "pcm"), self.phonemes
            return self._write(wav(sentence), "wav"), self.phonemes

        engine = engine_class(
            get_tts=get_tts,
            available_languages={"en-US", "de-DE", "pt-PT"},
            preprocess_sentence=lambda _, text: text.split(". "),
        )
        name = self._bench.fresh(f"{role}-tts")
        self._bench.offer(PluginTypes.TTS.value, name, engine)
        # An older service takes two engines with equal settings for one.
        block = {name: {"enable_cache": False, "voice": role}} if has_settings else {}
        self._bench.configure({"tts": {setting: name, **block}})
        return name

    def _play(self, uri: str, *_: Any, **__: Any) -> _Player:
        player = _Player(self._bench, uri)
        self._players.append(player)
        return player

    def _launch(self, command: list[str], **_: Any) -> _Player:
        self._bench.note(LAUNCHED, {"format": command[0]})
        return self._play(command[-1])

    def _start(self) -> None:
        from ovos_utils.sound import play_audio

        bench = self._bench
        play: Callable[..., Any] = self._play
        if self._picks_programs:
            bench.cleanup.enter_context(patches.sounds_launched_by(self._launch))
            play = play_audio
        before = spellings.subscriptions(bench)
        options: dict[str, Any] = {"validate_source": False} if self._serves_all else {}
        if self._connects_itself:
            bench.cleanup.enter_context(patches.audio_connecting_to(bench.bus))
            options.update(bus=None, disable_ocp=None)
        running = start_service(
            bench, play, hush=self._hush, watchers=self._config_watchers, **options
        )
        bench.do(running.run)
        self._heard = spellings.subscriptions(bench) - before

    def _hush(self) -> None:
        for player in self._players:
            player.terminate()
            player.timer.join()


def _carrying_on(action: Callable[[], None]) -> None:
    with suppress(RuntimeError):
        action()


def engine_class(**members: Any) -> type:
    from ovos_plugin_manager.templates.tts import TTS

    # The base class's finalizer would stop the playback thread of a later test.
    return type("ScriptedTTS", (TTS,), {"__del__": lambda _: None, **members})


def start_service(
    bench: Bench,
    play: Callable[..., Any],
    *,
    engine: Callable[[], Any] = lambda: None,
    hush: Callable[[], None] = lambda: None,
    watchers: list[Callable[[], None]] | None = None,
    **options: Any,
) -> Any:
    """ovos-audio until the test ends, with the configured engine unless `engine` makes one."""
    from ovos_audio.service import PlaybackService

    def stop() -> None:
        running.playback_thread.shutdown()
        hush()
        # Wakes the playback thread, which would otherwise look at its flag two seconds later.
        running.playback_thread.queue.put(None)
        running.playback_thread.join(30)
        running.shutdown()

    bench.cleanup.enter_context(patches.audio_played_by(play, bench.folder))
    options = {"bus": bench.bus, "disable_ocp": True, **options}
    with patches.without_config_watcher(watchers):
        running = bench.result_of(lambda: PlaybackService(tts=engine(), **options))
    bench.cleanup.callback(stop)
    if running.tts is None:
        raise RuntimeError(f"ovos-audio loaded no speech engine:\n{bench.table()}")
    return running
