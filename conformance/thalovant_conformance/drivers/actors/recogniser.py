"""A speech recogniser, streaming or not, that answers as told and notes what it was given."""

from __future__ import annotations

from itertools import groupby
from typing import Any

from ..base.bench import Bench


class ScriptedRecogniser:
    """Make it after the `Listener` and before the start. `role` is the setting that names it.

    Each transcription is noted on `asked`, with `lang` and with `sounds`: the bytes of the audio
    in their order, each run of one value as one.
    """

    def __init__(self, bench: Bench, role: str | None = "module", *, streams: bool = False) -> None:
        from ovos_plugin_manager.utils import PluginTypes

        self.id = bench.fresh("recogniser")
        self.asked = f"@{self.id}.asked"
        #: Noted for each chunk that it is given, if it streams.
        self.fed = f"@{self.id}.fed"
        #: (text, confidence) pairs, or an exception to raise.
        self.transcripts: list[tuple[str | None, float]] | Exception = [("hello there", 1.0)]
        self._bench = bench
        self.plugin_class = self._streaming_class() if streams else self._whole_class()
        bench.offer(PluginTypes.STT.value, self.id, self.plugin_class)
        if role:
            bench.configure({"stt": {role: self.id}})

    def _answer(self, audio: bytes, lang: str | None, **more: int) -> Any:
        sounds = [value for value, _ in groupby(audio)]
        self._bench.note(self.asked, {"lang": lang, "sounds": sounds, **more})
        if isinstance(self.transcripts, Exception):
            raise self.transcripts
        return list(self.transcripts)

    def _whole_class(self) -> type:
        from ovos_plugin_manager.templates.stt import STT

        def transcribe(stt: Any, audio: Any, lang: str | None = None) -> Any:
            rate, width = audio.sample_rate, audio.sample_width
            return self._answer(audio.frame_data, lang or stt.lang, rate=rate, width=width)

        members = {
            "transcribe": transcribe,
            "execute": lambda *_, **__: "",
            "available_languages": {"en-US"},
        }
        return type("Recogniser", (STT,), members)

    def _streaming_class(self) -> type:
        from ovos_plugin_manager.templates.stt import StreamingSTT, StreamThread

        def keep(stream: Any, audio: Any, language: str) -> None:
            stream.audio = b"".join(audio)

        def stream_data(stt: Any, chunk: bytes) -> None:
            self._bench.note(self.fed)
            StreamingSTT.stream_data(stt, chunk)

        def transcribe(stt: Any, audio: Any = None, lang: str | None = None) -> Any:
            # As in the base class, the language is the stream's and not this argument.
            stream = stt.stream
            stt.stream_stop()
            stream.join()
            return self._answer(stream.audio, stream.language)

        thread = type("Stream", (StreamThread,), {"handle_audio_stream": keep})
        members = {
            "create_streaming_thread": lambda stt: thread(stt.queue, stt.lang),
            "stream_data": stream_data,
            "transcribe": transcribe,
            "available_languages": {"en-US"},
        }
        return type("Streaming", (StreamingSTT,), members)
