"""The sentences that a conversation with a skill can begin with, from what it registered."""

from __future__ import annotations

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pytest_thalovant._explore.source import python_files
from pytest_thalovant._explore.words import NONSENSE, NUMBER, UNKNOWN, Words
from pytest_thalovant._project.keywords import MISNAMED, SLOT, Wording, keyword_intents
from pytest_thalovant._project.locale import Locale
from pytest_thalovant._project.registrations import intent_named_in, registrations
from pytest_thalovant._project.subjects import Subject, nearest
from pytest_thalovant._voice.turn import Turn
from pytest_thalovant.rig import Record

FALLBACK, QUESTIONS, MEDIA = "fallback", "common query", "media search"
_TEMPLATES = ("padatious:register_intent", "ovos.intent.register.template")
_NUMERIC = re.compile(r"num|amount|count|level|percent|value|quantity|year|bpm|^n$", re.IGNORECASE)
_TEMPORAL = re.compile(r"time|duration|date|when|delay|day", re.IGNORECASE)
_FEW, _MOST_WORDINGS, _MOST_VOCABULARIES, _MOST_EXAMPLES = 3, 8, 12, 20


@dataclass
class Topic:
    """An intent, or a skill's fallback, common query or media search."""

    skill_id: str
    name: str
    #: Its ordinary sentences, the likeliest first.
    plain: list[str]
    #: With unusual values in its slots.
    odd: list[str] = field(default_factory=list)
    #: Why it may be out of reach for now.
    closed: str = ""

    @property
    def key(self) -> tuple[str, str]:
        return self.skill_id, self.name

    def is_reached_by(self, turn: Turn) -> bool:
        topics = [m.msg_type for m in turn.messages]
        if self.name == FALLBACK:
            return any(
                self.skill_id in topic and "fallback" in topic and not topic.endswith("ping")
                for topic in topics
            )
        if self.name == QUESTIONS:
            return any(answer.skill_id == self.skill_id for answer in turn.answers)
        if self.name == MEDIA:
            return "ovos.common_play.skill.search_start" in topics
        return (turn.skill_id, turn.intent) == self.key


class Openings:
    def __init__(self, subjects: Sequence[Subject], lang: str, words: Words, seed: int) -> None:
        self._subjects = {subject.skill_id: subject for subject in subjects}
        self._lang, self._words, self._seed = lang, words, seed
        self._made: dict[tuple[str, str], Topic] = {}

    def topics(self, records: Sequence[Record]) -> list[Topic]:
        """Those that are registered by now."""
        keywords = keyword_intents(records, self._lang)
        frames = [record.frame for record in records]
        samples = {
            intent_named_in(frame): frame.data.get("samples") or ()
            for frame in frames
            if frame.topic in _TEMPLATES
        }
        found = []
        for key, registration in sorted(registrations(records).items()):
            if key[0] not in self._subjects:
                continue
            if key not in self._made:
                seed = f"{self._seed} {key}"
                wordings = (
                    keywords[key].wordings(_MOST_WORDINGS, seed)
                    if key in keywords
                    else self._template_wordings(key, samples.get(key, ()), seed)
                )
                self._made[key] = self._topic(key, wordings, seed)
            topic = self._made[key]
            lacking = keywords[key].unsayable if key in keywords else []
            needs = ", ".join(sorted({*lacking, *registration.contexts}))
            topic.closed = "it is disabled" if registration.disabled else ""
            topic.closed = topic.closed or (f"it needs {needs}" if needs else "")
            if key in keywords and keywords[key].misnamed:
                topic.closed = topic.closed or MISNAMED
            found.append(topic)
        return found + list(self._other_topics(records))

    def untranslated(self, records: Sequence[Record]) -> Iterator[str]:
        """The intents that other languages have sentences for."""
        for skill_id, subject in self._subjects.items():
            own = self._locale(skill_id)

            def lacking(suffix: str, subject: Subject = subject, own: Locale = own) -> set[str]:
                here = {path.stem.lower() for path in own.files(suffix) if own.phrases(path)}
                paths = (path for one in subject.locales.values() for path in one.files(suffix))
                return {path.stem for path in paths if path.stem.lower() not in here}

            code = "".join(path.read_text(errors="replace") for path in python_files(subject))
            yield from sorted(name for name in lacking(".intent") if f"{name}.intent" in code)
            keywords = {name.lower() for name in lacking(".voc")}
            for key, intent in sorted(keyword_intents(records, self._lang).items()):
                if key[0] == skill_id and keywords & {name.lower() for name in intent.unsayable}:
                    yield key[1]

    def vocabulary(self, registered: Sequence[Topic] = ()) -> list[str]:
        """A phrase from each file that no intent is made of: what a skill listens for later."""
        names = {topic.name for topic in registered}
        found = [
            SLOT.sub(UNKNOWN, phrase)
            for locale in map(self._locale, self._subjects)
            for path in (*locale.files(".intent"), *locale.files(".voc"))
            if path.suffix == ".voc" or path.stem not in names
            for phrase in locale.phrases(path)[:1]
        ]
        return _some(list(dict.fromkeys(found)), _MOST_VOCABULARIES, random.Random(self._seed))

    def examples(self) -> list[str]:
        """The author's own sentences, which have real values in their slots."""
        found = [text for locale in map(self._locale, self._subjects) for text in locale.examples()]
        plain = [text.lower().strip(" .?!") for text in found if set(text).isdisjoint("{[(<")]
        return _some(
            list(dict.fromkeys(filter(None, plain))), _MOST_EXAMPLES, random.Random(self._seed)
        )

    def _locale(self, skill_id: str) -> Locale:
        subject = self._subjects[skill_id]
        none = Locale(subject.module_file.parent / "locale" / self._lang, self._lang)
        return subject.locales.get(nearest(self._lang, subject.locales) or "", none)

    def _template_wordings(
        self, key: tuple[str, str], samples: Sequence[str], seed: str
    ) -> list[Wording]:
        """One for each set of slots, since a handler fails on the slot that a line lacks."""
        rng, locale = random.Random(seed), self._locale(key[0])
        if not samples:
            files = (path for path in locale.files(".intent") if path.stem == key[1])
            samples = [row.text for path in files for row in locale.rows(path, key[0])]
        lines = _by_slots(sorted(samples))
        chosen = (line for group in lines for line in _some(group, _FEW, rng))
        groups = _by_slots([text for line in chosen for text in locale.wordings(line, 8, seed)])
        for group in groups:
            rng.shuffle(group)
        texts = [group[0] for group in groups][:_MOST_WORDINGS]
        # With no slot, an engine may still read a spare word as one: "make some tea".
        texts += [min(group, key=len) for group in groups[:1] if len(groups) > 1]
        more = [text for group in groups for text in group[1:]]
        texts += more[: max(_FEW - len(texts), 0)]
        return [Wording(text, {}) for text in texts]

    def _topic(self, key: tuple[str, str], wordings: Sequence[Wording], seed: str) -> Topic:
        rng, locale, words = random.Random(seed), self._locale(key[0]), self._words
        plain, odd = [], []
        varied: set[str] = set()
        for wording in wordings:
            choices: dict[str, list[str]] = {}
            for slot in SLOT.findall(wording.text):
                likely = _some(locale.entity_values(slot), _FEW, rng)
                likely += words.times if _TEMPORAL.search(slot) else []
                likely += [NUMBER] if _NUMERIC.search(slot) else []
                likely += [wording.values.get(slot, UNKNOWN)]
                choices[slot] = list(dict.fromkeys([*likely, *words.numbers, UNKNOWN]))
            usual = {slot: values[0] for slot, values in choices.items()}
            plain.append(_filled(wording, usual))
            for slot in sorted(choices.keys() - varied):
                odd += [_filled(wording, {**usual, slot: value}) for value in choices[slot][1:]]
            varied |= choices.keys()
        return Topic(*key, list(dict.fromkeys(plain)), odd)

    def _other_topics(self, records: Sequence[Record]) -> Iterator[Topic]:
        for skill_id in self._subjects:
            own = [r.frame for r in records if r.frame.data.get("skill_id") == skill_id]
            sent = {frame.topic for frame in own}
            kinds = {
                FALLBACK: any(topic.endswith("fallback.register") for topic in sent),
                QUESTIONS: "ovos.common_query.pong" in sent,
                MEDIA: "ovos.common_play.announce" in sent,
            }
            for name in (name for name, has in kinds.items() if has):
                if (skill_id, name) not in self._made:
                    announced = [frame.data for frame in own if "common_play" in frame.topic]
                    sentences = self._sentences_for(name, announced)
                    topic = Topic(skill_id, name, sentences[:_FEW], sentences[_FEW:])
                    self._made[skill_id, name] = topic
                yield self._made[skill_id, name]

    def _sentences_for(self, name: str, announced: Sequence[Mapping[str, object]]) -> list[str]:
        vocabulary = self.vocabulary()
        if name != MEDIA:
            about = [f"{phrase} {UNKNOWN}" for phrase in vocabulary]
            asked = [self._words.question_about(phrase) for phrase in vocabulary]
            general = [NONSENSE] * (name == FALLBACK) + self._words.questions()
            return general + asked + about + vocabulary
        names = [
            str(value).lower()
            for data in announced
            for values in (data.get("aliases"), data.get("samples"))
            if isinstance(values, list)
            for value in sorted(values, key=str)[:2]
        ]
        queries = [*names[:1], UNKNOWN, *names[1:_MOST_WORDINGS], "radio", "music", "news", NUMBER]
        play = self._words.to_the_player("play")
        wording = Wording(play or "", {})
        slots = SLOT.findall(wording.text)
        unique = dict.fromkeys([*queries, *vocabulary])
        return [_filled(wording, dict.fromkeys(slots, query)) for query in unique if play]


def as_transcribed(sentence: str) -> str:
    return f"{sentence[:1].upper()}{sentence[1:]}."


def _by_slots(texts: Sequence[str]) -> list[list[str]]:
    groups = defaultdict(list)
    for text in dict.fromkeys(texts):
        groups[tuple(sorted(SLOT.findall(text)))].append(text)
    return [groups[slots] for slots in sorted(groups, key=lambda slots: (len(slots), slots))]


def _some(things: Sequence[str], limit: int, rng: random.Random) -> list[str]:
    return list(things) if len(things) <= limit else rng.sample(things, limit)


def _filled(wording: Wording, values: Mapping[str, str]) -> str:
    return " ".join(Wording(wording.text, values).sentence.lower().split())
