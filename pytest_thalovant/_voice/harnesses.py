"""The strict forms of the `testing_ovos` helpers."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_thalovant._errors import SetupError, SkillError
from pytest_thalovant._topic_hints import note_search
from pytest_thalovant._voice import skills as _skills
from pytest_thalovant._voice.transcript import BusTranscript
from pytest_thalovant._watching.watch import Watch
from pytest_thalovant.rig import PIPELINE_GROUP, offering, upstream
from thalovant_skillkit import testing_ovos
from thalovant_skillkit._runtime.languages import same_language

_SENTENCE_SESSION = "capture"


def require_lang(lang: str, loaded: Sequence[str], remedy: str) -> None:
    __tracebackhide__ = True
    if not any(same_language(lang, other) for other in loaded):
        raise SetupError(f"{lang} is not loaded, only {', '.join(loaded)}: {remedy}")


def start_harness(cleanup: ExitStack, watch: Watch, skill_type: type, **options: Any) -> Any:
    __tracebackhide__ = True
    watch.watch_class(skill_type)
    scope = testing_ovos.skill_harness(skill_type, **options)
    try:
        harness = cleanup.enter_context(scope)
    except Exception as error:
        watch.take()
        raise _skills.load_failure(options["skill_id"], skill_type, error, watch) from None
    watch.skills[options["skill_id"]] = harness.skill
    _tap(watch, harness.bus)
    watch.check()
    return harness


def start_minicroft(
    cleanup: ExitStack, watch: Watch, root: Path, skill_ids: list[str] | str, **options: Any
) -> Any:
    __tracebackhide__ = True
    skill_ids = [skill_ids] if isinstance(skill_ids, str) else list(skill_ids)
    given = options.get("extra_skills") or {}
    found = {}
    for skill_id in skill_ids:
        if skill_id not in given:
            found[skill_id] = _skills.by_id(skill_id, root, cleanup)
    classes = found | given
    for skill_type in classes.values():
        watch.watch_class(skill_type)

    group = upstream.plugin_group("SKILL")
    only: dict[str, list[str]] = {group: []}
    if stages := upstream.minicroft_stages(options):
        only[PIPELINE_GROUP] = [upstream.plugin_of_stage(stage) for stage in stages]
    cleanup.enter_context(offering(only=only, extra={group: found}))
    after_stop = cleanup.enter_context(ExitStack())
    croft = cleanup.enter_context(testing_ovos.managed_minicroft(skill_ids, **options))
    for loader in croft.plugin_skills.values():
        if loader.instance is not None:
            after_stop.callback(upstream.disarm_finalizer, loader.instance)

    for skill_id, skill_type in classes.items():
        if getattr(croft.plugin_skills.get(skill_id), "instance", None) is None:
            if caught := watch.take():
                raise _skills.load_failure(skill_id, skill_type, caught[0].error, watch)
            raise SkillError(f"the skill {skill_id!r} did not load; the captured log says why")
    _watch_croft(watch, croft)
    watch.check()
    return croft


def _tap(watch: Watch, bus: Any) -> None:
    if recorder := watch.tap(bus):
        watch.transcripts.append(BusTranscript(recorder.records))


def _watch_croft(watch: Watch, croft: Any) -> None:
    for skill_id, loader in getattr(croft, "plugin_skills", {}).items():
        if loader.instance is not None and watch.skills.get(skill_id) is not loader.instance:
            watch.skills[skill_id] = loader.instance
            watch.watch_class(type(loader.instance))
    _tap(watch, croft.bus)


@dataclass
class CheckedTurn(testing_ovos.CapturedTurn):
    #: What the skill raised, under the `ovos_allow_errors` marker.
    errors: list[BaseException]

    def of_type(self, topic: str) -> list[Any]:
        found = super().of_type(topic)
        if not found:
            note_search(topic, (message.msg_type for message in self.messages))
        return found

    def _sent_as(self, topics: tuple[str, str]) -> list[Any]:
        # These searches are not the test's.
        return testing_ovos.CapturedTurn(self.messages, self.session)._sent_as(topics)


class TurnCapturer:
    """`capture_turn`, which also takes a sentence and fails on a skill's errors."""

    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._sessions: dict[int, Any] = {}

    def __call__(self, croft: Any, source: Any, timeout: float = 30, **options: Any) -> CheckedTurn:
        __tracebackhide__ = True
        _watch_croft(self._watch, croft)
        message = self._utterance(croft, source) if isinstance(source, str) else source
        self._require_loaded_lang(message)
        try:
            turn = testing_ovos.capture_turn(croft, message, timeout=timeout, **options)
        finally:
            errors = self._watch.check()
        if isinstance(source, str):
            self._sessions[id(croft)] = turn.session
        return CheckedTurn(turn.messages, turn.session, errors)

    def _utterance(self, croft: Any, sentence: str) -> Any:
        from ovos_bus_client.message import Message
        from ovos_bus_client.session import Session

        session = self._sessions.get(id(croft)) or Session(_SENTENCE_SESSION)
        return Message(
            "recognizer_loop:utterance",
            {"utterances": [sentence], "lang": session.lang},
            {"session": session.serialize(), "source": _SENTENCE_SESSION, "destination": "skills"},
        )

    def _require_loaded_lang(self, message: Any) -> None:
        __tracebackhide__ = True
        session = message.context.get("session")
        lang = message.data.get("lang") or message.context.get("lang")
        lang = lang or (session.get("lang") if isinstance(session, dict) else None)
        loaded = sorted(
            {tag for skill in self._watch.skills.values() for tag in skill.native_langs}
        )
        if "utterances" in message.data and isinstance(lang, str) and loaded:
            require_lang(lang, loaded, f"start the MiniCroft with secondary_langs=[{lang!r}]")
