"""Speech that reaches the listener over the bus."""

from __future__ import annotations

import base64
import io
import wave
from typing import Any

from ... import probes
from ..base.bench import Bench
from ..base.trace import Trace
from ..dialects.spellings import subscriptions
from .listener import VOICE

# No spec has this topic, but what the listener emits for it is bound like any transcript.
_RECORDING = "recognizer_loop:b64_audio"


def send_recording(bench: Bench, **data: Any) -> Trace:
    """A second of speech, in the format that `data` names, or else the microphone's."""
    bench.start()
    if not subscriptions(bench)[_RECORDING]:
        probes.guard("feature:listener-recordings", "this listener takes no audio from the bus")
    rate, width = data.get("sample_rate", 16000), data.get("sample_width", 2)
    audio = io.BytesIO()
    with wave.open(audio, "wb") as file:
        file.setparams((1, width, rate, 0, "NONE", ""))
        # A whole second: an older listener reads its copy without flushing a short one.
        file.writeframes(bytes([VOICE]) * width * rate)
    return bench.emit(_RECORDING, {"audio": base64.b64encode(audio.getvalue()).decode(), **data})
