"""The table of intent engines, and one of them behind a real core."""

from __future__ import annotations

import functools
import json
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pytest_thalovant.rig import PIPELINE_GROUP, installed

from ... import m2v_model, patches, probes
from ..calls import call, seen
from ..dialects import registrations, versions
from ..dialects.registrations import KEYWORD, LEGACY, SPEC, TEMPLATE, Intent

if TYPE_CHECKING:
    from ..base.trace import Seen, Trace
    from ..core import Core

_TIERS = ("high", "medium", "low")
_TRAIN = "mycroft.skills.train"
# A classifier needs a second class, and would otherwise give every utterance to its only one.
_DECOY = "quantum harbour invoice"


@dataclass(frozen=True)
class Row:
    #: The case id, in test names and ledgers.
    name: str
    plugin_id: str
    #: Empty for an engine on trial, whose methods are found by trying.
    methods: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    #: Given a private folder, the settings that make it train at once and share no cache.
    config: Callable[[Path], Mapping[str, Any]] = field(default=lambda folder: {})
    #: A context in which it gets to the same results sooner.
    shortcut: Callable[[], AbstractContextManager[Any]] = nullcontext
    #: Of a variant: the case id of its package's main engine.
    variant_of: str = ""

    @property
    def is_classifier(self) -> bool:
        """It scores against every intent that it holds, and trains when no message shows it."""
        return (self.variant_of or self.name) in ("padatious", "m2v", "linha-fina", "markov")


def _m2v_config(folder: Path) -> dict[str, Any]:
    model = str(m2v_model.folder())
    return {"model": model, "preload_model": True, "prototype_cache_dir": str(folder)}


TABLE = (
    Row("adapt", "ovos-adapt-pipeline-plugin", (KEYWORD,), ("ovos-adapt-parser",)),
    Row("palavreado", "palavreado", (KEYWORD,), ("palavreado",)),
    Row("padacioso", "ovos-padacioso-pipeline-plugin", (TEMPLATE,), ("padacioso",)),
    Row("nebulento", "ovos-nebulento-pipeline-plugin", (TEMPLATE,), ("nebulento",)),
    Row(
        "padatious",
        "ovos-padatious-pipeline-plugin",
        (TEMPLATE,),
        ("ovos-padatious",),
        lambda folder: {"instant_train": True, "intent_cache": str(folder)},
    ),
    Row(
        "m2v",
        "ovos-m2v-prototype-pipeline",
        (TEMPLATE,),
        ("ovos-m2v-pipeline", probes.M2V_MODEL),
        _m2v_config,
    ),
    Row(
        "linha-fina",
        "ovos-linha-fina-pipeline-plugin",
        (TEMPLATE,),
        ("linha-fina",),
        shortcut=patches.fitting_networks_once,
    ),
    Row(
        "markov",
        "ovos-markov-pipeline-plugin",
        (TEMPLATE,),
        ("ovos-markov-pipeline-plugin",),
        # Kneser-Ney discounts away every word sequence seen once, which is all a tiny intent has.
        # Additive smoothing stands in for it, so that one unseen word does not sink a sentence.
        lambda folder: {"instant_train": True, "kneser_ney": False, "smoothing": 0.1},
    ),
)


def _variant(main: str, kind: str, plugin_id: str) -> Row:
    row = next(row for row in TABLE if row.name == main)
    needs = (*row.needs, f"entry-point:{PIPELINE_GROUP}:{plugin_id}")
    return replace(row, name=f"{main}-{kind}", plugin_id=plugin_id, needs=needs, variant_of=main)


#: The plugins that those packages install beside the main one. They keep each skill apart.
VARIANTS = (
    _variant("adapt", "domain", "ovos-adapt-domain-pipeline-plugin"),
    _variant("adapt", "hierarchical", "ovos-adapt-hierarchical-pipeline-plugin"),
    _variant("palavreado", "hierarchical", "ovos-palavreado-hierarchical-pipeline"),
    _variant("nebulento", "hierarchical", "ovos-nebulento-hierarchical-pipeline-plugin"),
    _variant("linha-fina", "domain", "ovos-linha-fina-domain-pipeline-plugin"),
    _variant("linha-fina", "hierarchical", "ovos-linha-fina-hierarchical-pipeline-plugin"),
    _variant("markov", "domain", "ovos-markov-domain-pipeline-plugin"),
)


def table() -> dict[str, Row]:
    """The engines of this run by case id: all of them, or the one on trial."""
    if on_trial := os.environ.get("THALOVANT_CONFORMANCE_ENGINE"):
        row = next((row for row in TABLE if row.plugin_id == on_trial), Row(on_trial, on_trial))
        return {row.name: row}
    return {row.name: row for row in (*TABLE, *VARIANTS)}


def cases(method: str | None = None, variants: bool = False) -> list[str]:
    """The case ids for a test of `method`. The one on trial is always among them."""
    rows = [row for row in table().values() if variants or not row.variant_of]
    return [row.name for row in rows if len(rows) == 1 or method in (None, *row.methods)]


def on(core: Core, name: str, method: str | None = None) -> Engine:
    """Make the named engine the whole pipeline of `core`. Skips if it is absent or unsuited."""
    row = table()[name]
    probes.need(*row.needs)
    methods = row.methods or _methods_by_trying(row)
    if method and method not in methods:
        probes.guard(f"method:{method}", f"{row.plugin_id} takes no {method} registrations")
    return Engine(core, row, methods, method or next(iter(methods), TEMPLATE))


def need_working_variant(name: str) -> None:
    """A variant that matches nothing fails the clauses that demand a match, and skips the rest."""
    row = table()[name]
    if row.variant_of:
        probes.need(*row.needs)
        if not _works(row):
            probes.guard("matching", f"{row.plugin_id} matches no intent, so the case cannot arise")


class Engine:
    """Registers on the bus as a skill would, and matches through the core at every confidence."""

    def __init__(self, core: Core, row: Row, methods: Sequence[str], method: str) -> None:
        self.core, self.name, self.plugin_id = core, row.name, row.plugin_id
        #: The methods that it takes, and the one that this test uses.
        self.methods, self.method = tuple(methods), method
        #: The owner of what is registered, unless `skill_id=` says otherwise.
        self.skill_id = f"{core.fresh('skill')}.test"
        #: `SPEC` or `LEGACY`. None stands for the newest that the engine listens to.
        self.dialect: str | None = None
        self.stages = stages(row.plugin_id)
        #: Whether each skill gets a decoy of its own: a variant trains one classifier a skill.
        self.pads_skills = bool(row.variant_of) and row.is_classifier
        self._has_decoy: set[str] = set()
        self._padded: set[tuple[str, str]] = set()
        self._answered: set[str] = set()
        self._is_trained = True
        self._configure(row)
        core.use_pipeline(*self.stages)
        core.cleanup.enter_context(row.shortcut())

    @property
    def plugin(self) -> Any:
        return self.core.stack.pipelines[self.plugin_id]

    def listens_to(self, topic: str) -> bool:
        return versions.has_listener_outside_core(self.core.bus, topic)

    def hears(self, dialect: str) -> bool:
        """Whether it subscribes to this dialect's registrations, of the test's method."""
        topics = registrations.TOPICS if dialect == SPEC else registrations.LEGACY_TOPICS
        return self.listens_to(topics[self.method])

    def teach(self, phrase: str, name: str = "go", **options: Any) -> Intent:
        """Register an intent that this phrase triggers, by the engine's own method."""
        return self.register(name, **registrations.of_phrase(self.method, phrase, name), **options)

    def register(
        self,
        name: str = "go",
        *,
        method: str | None = None,
        dialect: str | None = None,
        skill_id: str | None = None,
        lang: str = "en-US",
        session_id: str = "default",
        sender: str | None = None,
        **definition: Any,
    ) -> Intent:
        """Register `definition`, which is in INTENT-4's fields whatever the dialect."""
        intent = Intent(skill_id or self.skill_id, name)
        method = method or self.method
        if self.method == TEMPLATE and lang.lower() not in self._has_decoy:
            self._has_decoy.add(lang.lower())
            self.teach(_DECOY, "decoy", skill_id="decoy.test", lang=lang, dialect=self._own())
        if self.pads_skills:
            self._pad(intent.skill_id, lang)
        self._answer(intent)
        dialect = dialect or self.dialect or self._own()
        for topic, data in registrations.messages(dialect, method, intent, lang, definition):
            self.send(topic, data, sender=sender or intent.skill_id, session_id=session_id)
        return intent

    def entity(self, name: str, samples: Any, *, lang: str = "en-US") -> Trace:
        """Register an entity of the engine's skill."""
        dialect = self.dialect or self._own()
        return self.send(*registrations.entity(dialect, self.skill_id, name, lang, samples))

    def entity_values(self, lang: str = "en-US") -> set[str]:
        """The entity values that it holds. No message shows them, so some engines skip."""
        if (store := patches.ENTITY_STORES.get(self.name)) is None:
            probes.guard("entity-store", f"{self.name} has no entity store that can be read")
        return seen({value for values in store(self.plugin, lang) for value in values})

    def remove(self, intent: Intent) -> Trace:
        """Deregister an intent in every language."""
        topic, data = registrations.removal(self.dialect or self._own(), intent)
        return self.send(topic, data, sender=intent.skill_id)

    def send(
        self,
        topic: str,
        data: Mapping[str, Any],
        *,
        sender: str | None = None,
        session_id: str = "default",
    ) -> Trace:
        """Any registration or control message, from a skill."""
        self._is_trained = False
        context = {"skill_id": sender or self.skill_id, "session": {"session_id": session_id}}
        return self.core.emit(topic, dict(data), **context)

    def say(self, said: str | Sequence[str], **options: Any) -> Trace:
        """One turn, once trained. Takes what `Core.say` takes."""
        self._train()
        return self.core.say(self._utterance(said, **options))

    def matches(self, intent: Intent, said: str, **options: Any) -> Seen:
        """Assert that `said` is dispatched to `intent`. The dispatch's data holds the slots."""
        __tracebackhide__ = True
        found = self.say(said, **options).all(intent.topic)
        assert found, f"expected {said!r} to match {intent.topic}, saw no such dispatch"
        return found[0]

    def misses(self, intent: Intent, said: str, **options: Any) -> None:
        """Assert that it is not. Another intent may take it; the test needs a control too."""
        __tracebackhide__ = True
        found = self.say(said, **options).all(intent.topic)
        assert not found, f"expected {said!r} not to match {intent.topic}, saw it dispatched"

    def doubts(self, intent: Intent, said: str, **options: Any) -> None:
        """`misses` at top confidence alone: lower down, an engine may guess any intent it holds."""
        __tracebackhide__ = True
        self.misses(intent, said, pipeline=self.stages[:1], **options)

    def ask(self, said: str | Sequence[str], **options: Any) -> Any:
        """What the plugin itself answers, without the core's checks: a match or None.

        `meanwhile=` is called between the utterance's intake and the question.
        """
        __tracebackhide__ = True
        self._train()
        return call(self._ask, said, **options)

    def _ask(
        self, said: str | Sequence[str], meanwhile: Callable[[], Any] = lambda: None, **options: Any
    ) -> Any:
        message = self.core.admit(self._utterance(said, **options))
        meanwhile()
        question = (message.data["utterances"], message.data["lang"], message)
        names = [f"match_{tier}" for tier in _TIERS] if len(self.stages) > 1 else ["match"]
        answers = (getattr(self.plugin, name)(*question) for name in names)
        return self.core.result_of(lambda: next(filter(None, answers), None))

    def _utterance(self, said: str | Sequence[str], **options: Any) -> Any:
        """No two alike, as in life: older engines cache their answer by the whole message."""
        message = self.core.utterance(said, **options)
        message.context["test_turn"] = self.core.fresh("turn")
        return message

    def _configure(self, row: Row) -> None:
        settings = dict(row.config(self.core.folder / "engine-cache"))
        settings |= json.loads(os.environ.get("THALOVANT_CONFORMANCE_ENGINE_SETTINGS", "{}"))
        self.core.configure({"intents": dict.fromkeys((row.plugin_id, row.name), settings)})

    def _pad(self, skill_id: str, lang: str) -> None:
        if (skill_id, lang.lower()) not in self._padded:
            self._padded.add((skill_id, lang.lower()))
            # Words that two skills shared would blur the choice between them.
            phrase = " ".join(f"{word}{len(self._padded)}" for word in _DECOY.split())
            self.teach(phrase, "padding", skill_id=skill_id, lang=lang, dialect=self._own())

    def _own(self) -> str:
        return SPEC if self.hears(SPEC) else LEGACY

    def _train(self) -> None:
        if not self._is_trained:
            self.core.emit(_TRAIN, session={"session_id": "default"})
            self._is_trained = True

    def _answer(self, intent: Intent) -> None:
        """End each dispatch at once, as a skill would."""

        def complete(dispatch: Any) -> None:
            done = dispatch.forward("mycroft.skill.handler.complete", {"name": intent.name})
            self.core.send(done)

        if intent.topic not in self._answered:
            self._answered.add(intent.topic)
            self.core.on(intent.topic, complete)


def dispatch_topic(match: Any) -> str | None:
    """Where a plugin's answer would be dispatched."""
    return getattr(match, "match_type", None)


@functools.cache
def stages(plugin_id: str) -> list[str]:
    is_known = any(row.plugin_id == plugin_id for row in (*TABLE, *VARIANTS))
    if is_known or hasattr(installed(PIPELINE_GROUP)[plugin_id].load(), "match_high"):
        return [f"{plugin_id}-{tier}" for tier in _TIERS]
    return [plugin_id]


@functools.cache
def _methods_by_trying(row: Row) -> tuple[str, ...]:
    return tuple(
        method
        for method in (KEYWORD, TEMPLATE)
        if any(_takes(row, method, dialect) for dialect in (SPEC, LEGACY))
    )


@functools.cache
def _works(row: Row) -> bool:
    return any(_takes(row, row.methods[0], dialect) for dialect in (SPEC, LEGACY))


def _takes(row: Row, method: str, dialect: str) -> bool:
    from ..core import Core

    with tempfile.TemporaryDirectory() as folder:
        core = Core(row.name, Path(folder))
        with core.cleanup:
            engine = Engine(core, row, [method], method)
            intent = engine.teach("feed the zebra", dialect=dialect)
            if engine.say("feed the zebra").all(intent.topic):
                return True
            # One that hears the registration and then raises is broken, not unsuited.
            try:
                engine.ask("feed the zebra")
            except AssertionError:
                return engine.hears(dialect)
            return bool(core.recorder.faults) and engine.hears(dialect)
