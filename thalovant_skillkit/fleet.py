"""Compare a skill's sentences with those that other skills claim."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from thalovant_skillkit import intents
from thalovant_skillkit._tools import fleet_models, locale_tree, output
from thalovant_skillkit._tools.discovery import Skill, find_skills
from thalovant_skillkit._tools.fleet_models import Embedder, ModelUnavailable, resolve_model
from thalovant_skillkit._tools.sources import SourceError, table
from thalovant_skillkit.intents import EXPANSIONS_PER_LINE, IntentLine

__all__ = [
    "MODEL",
    "MODEL_ID",
    "NEAR_THRESHOLD",
    "PREDICTED_THRESHOLD",
    "Collision",
    "ModelUnavailable",
    "check_fleet",
    "find_duplicates",
    "find_indexed_duplicates",
    "find_near",
    "find_predicted",
    "find_self_duplicates",
    "model_check_available",
    "near_check_available",
    "own_lines",
    "predicted_thresholds",
    "render",
    "resolve_model",
    "skill_identity",
]

MODEL_ID = "thalovant/thalovant-m2v-intents"
MODEL = "minishlab/potion-multilingual-128M"
NEAR_THRESHOLD = 0.85
PREDICTED_THRESHOLD = 0.9

_WORDING = {
    "duplicate": "{text} is already claimed by {owner}: reword it or remove it",
    "known": "{text} is on record for both this skill and {owner}: agree which keeps it",
    "self": "{text} is also in this skill's {owner}: keep it in one intent",
    "predicted": "{text} is classified as {owner} ({score:.2f}): make it more specific",
    "near": "{text} is close to {other} of {owner} ({score:.2f}): make it more specific",
}


@dataclass(frozen=True)
class Collision:
    """`kind` is `duplicate`, `known`, `self`, `predicted` or `near`."""

    kind: str
    mine: IntentLine
    theirs: IntentLine
    score: float

    @property
    def fails(self) -> bool:
        return self.kind == "duplicate"

    def describe(self) -> str:
        theirs = self.theirs
        owner = theirs.intent if self.kind == "self" else f"{theirs.skill}:{theirs.intent}"
        if theirs.file:
            owner += f" ({theirs.file}:{theirs.line})"
        text, other = f'"{self.mine.text}"', f'"{theirs.text}"'
        return _WORDING[self.kind].format(text=text, other=other, owner=owner, score=self.score)


def render(collision: Collision) -> str:
    """`file:line: text`, or an annotation when `GITHUB_ACTIONS` is set."""
    mine = collision.mine
    if os.environ.get("GITHUB_ACTIONS"):
        severity = "error" if collision.fails else "warning"
        return output.annotation(severity, collision.describe(), file=mine.file, line=mine.line)
    return f"{mine.file}:{mine.line}: {collision.describe()}"


def _locale_dir(skill: Skill) -> Path:
    return skill.locale_dir or skill.package_dir / "locale"


def skill_identity(skill_root: Path) -> tuple[str, Path]:
    """The id and locale folder of the checkout's first skill; ValueError if it has none."""
    skill = find_skills(skill_root)[0]
    return skill.skill_id, _locale_dir(skill)


def own_lines(skill_root: Path, lang: str) -> list[IntentLine]:
    skill_id, locale_dir = skill_identity(skill_root)
    return intents.intent_lines(Path(skill_root).resolve(), locale_dir, lang, skill_id)


def find_duplicates(
    mine: list[IntentLine], others: list[IntentLine], already: set[str] | None = None
) -> list[Collision]:
    """Sentences that another skill has too; `known` if in `already`, this skill's record."""
    owners: dict[str, dict[tuple[str, str], IntentLine]] = {}
    for line in others:
        owners.setdefault(intents.clean(line.text), {}).setdefault((line.skill, line.intent), line)
    return [
        Collision("known" if line.text in (already or ()) else "duplicate", line, theirs, 1.0)
        for line in mine
        for theirs in owners.get(line.text, {}).values()
        if theirs.skill != line.skill
    ]


def find_self_duplicates(mine: list[IntentLine]) -> list[Collision]:
    """Sentences that two of the skill's own intents have in one language."""
    firsts: dict[tuple[str, str], IntentLine] = {}
    return [
        Collision("self", line, first, 1.0)
        for line in mine
        if (first := firsts.setdefault((line.lang, line.text), line)).intent != line.intent
    ]


def find_near(
    mine: list[IntentLine], others: list[IntentLine], threshold: float = NEAR_THRESHOLD
) -> list[Collision]:
    """Sentences whose closest among `others` differs, yet is at least `threshold` alike."""
    return _near(mine, others, threshold, Embedder(MODEL)) if mine and others else []


def _near(
    mine: list[IntentLine], others: list[IntentLine], threshold: float, embedder: Embedder
) -> list[Collision]:
    texts = [intents.clean(line.text) for line in others]
    exact = set(texts)
    mine = [line for line in mine if line.text not in exact]
    closest = embedder.closest([line.text for line in mine], texts)
    return [
        Collision("near", line, others[index], score)
        for line, (index, score) in zip(mine, closest, strict=True)
        if score >= threshold
    ]


def _labelled(label: str, mine: IntentLine, text: str = "") -> IntentLine:
    skill, _, intent = label.partition(":")
    return IntentLine(skill, intent, mine.lang, "", 0, text, text)


def _spellings(lang: str) -> list[str]:
    """The tags that other skills may have used: `en` and `en-us` are both also `en-US`."""
    import langcodes

    try:
        language = langcodes.Language.get(lang)
        likely = language.update_dict({"territory": language.maximize().territory})
    except ValueError:
        return [lang]
    return list(dict.fromkeys([lang, str(language), str(likely)]))


def find_indexed_duplicates(mine: list[IntentLine], index: dict, skill_id: str) -> list[Collision]:
    """Sentences that a model's `index.json` records for another skill."""
    labels = table(index, "labels")
    spellings = {lang: _spellings(lang) for lang in {line.lang for line in mine}}
    collisions = []
    for line in mine:
        keys = (intents.sentence_key(tag, line.text) for tag in spellings[line.lang])
        recorded = dict.fromkeys(label for key in keys for label in labels.get(key, ()))
        owners = [_labelled(label, line, line.text) for label in recorded]
        kind = "known" if any(owner.skill == skill_id for owner in owners) else "duplicate"
        collisions += [Collision(kind, line, o, 1.0) for o in owners if o.skill != skill_id]
    return collisions


def predicted_thresholds(model_dir: Path) -> tuple[float, dict[str, float]]:
    """The classifier's default threshold, and those of single languages by lower-case tag."""
    path = Path(model_dir, "training.json")
    thresholds = table(fleet_models.optional_json(path), "thresholds")
    try:
        by_lang = {tag.lower(): float(v) for tag, v in table(thresholds, "per_language").items()}
        return float(thresholds.get("default", PREDICTED_THRESHOLD)), by_lang
    except (TypeError, ValueError) as error:
        raise ModelUnavailable(f"{path}: thresholds must be numbers") from error


def find_predicted(
    mine: list[IntentLine], model_dir: Path, skill_id: str, threshold: float | None = None
) -> list[Collision]:
    """Sentences that the classifier gives to another skill, at or above the threshold."""
    if not mine:
        return []
    default, by_lang = predicted_thresholds(model_dir) if threshold is None else (threshold, {})
    predictions = fleet_models.classify(Path(model_dir), [line.text for line in mine])
    collisions = []
    for line, (label, score) in zip(mine, predictions, strict=True):
        of_language = by_lang.get(locale_tree.primary(line.lang), default)
        theirs = _labelled(label, line)
        needed = by_lang.get(locale_tree.tag_key(line.lang), of_language)
        if theirs.skill != skill_id and score >= needed:
            collisions.append(Collision("predicted", line, theirs, score))
    return collisions


def near_check_available() -> bool:
    """Whether the `fleet` extra is installed."""
    return fleet_models.installed()


model_check_available = near_check_available


def check_fleet(
    skill_root: Path,
    corpus_dir: Path | None = None,
    *,
    near: bool = True,
    threshold: float = NEAR_THRESHOLD,
    model: str | None = None,
) -> tuple[list[Collision], list[str]]:
    """The collisions, failures first, and notes on whatever was not compared.

    A model that is unavailable is a note, so that it hides no other finding. A path with no
    skill, or a corpus that is missing or malformed, raises ValueError.
    """
    if corpus_dir is not None and not Path(corpus_dir).is_dir():
        raise ValueError(f"{corpus_dir} is not a folder: give the folder of <lang>.json files")
    comparison = _Comparison(corpus_dir, MODEL if near else None, threshold, model)
    comparison.run(find_skills(skill_root))
    for error in comparison.errors:
        raise error
    collisions = sorted(comparison.collisions, key=lambda collision: not collision.fails)
    return collisions, comparison.notes + comparison.unavailable


@dataclass
class _Comparison:
    """One run, which keeps what it found whatever goes wrong in another part of it."""

    corpus_dir: Path | None
    near_model: str | None
    threshold: float
    model: str | None
    collisions: list[Collision] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unavailable: list[str] = field(default_factory=list)
    errors: list[SourceError] = field(default_factory=list)
    _embedder: Embedder | None = None

    def run(self, skills: Iterable[Skill]) -> None:
        for skill in skills:
            mine: list[IntentLine] = []
            for lang in intents.locale_langs(_locale_dir(skill)):
                try:
                    lines = self._sentences(skill, lang)
                    mine += lines
                    if lines and self.corpus_dir is not None:
                        self._against_corpus(lines, Path(self.corpus_dir))
                except SourceError as error:
                    self.errors.append(error)
            self.collisions += find_self_duplicates(mine)
            if not mine:
                self.notes.append(f"{skill.skill_id} has no intent sentences to compare")
            elif self.model:
                try:
                    self._against_model(mine, self.model)
                except ModelUnavailable as error:
                    self.unavailable.append(f"the model comparison was skipped: {error}")

    def _sentences(self, skill: Skill, lang: str) -> list[IntentLine]:
        lines, sampled = intents._read(skill.root, _locale_dir(skill), lang, skill.skill_id)
        self.notes += [
            f"{place} has more than {EXPANSIONS_PER_LINE:,} sentences, so a sample was compared"
            for place in sampled
        ]
        return lines

    def _against_corpus(self, mine: list[IntentLine], folder: Path) -> None:
        lang, skill_id = mine[0].lang, mine[0].skill
        files = {path.stem: path for path in sorted(folder.glob("*.json"))}
        names = (locale_tree.name_for(tag, files) for tag in _spellings(lang))
        name = next(filter(None, names), None)
        if name is None:
            self.notes.append(f"{lang} was not compared: the corpus has no {lang}.json")
            return
        recorded = intents.corpus_lines(intents.load_corpus(files[name]))
        others = [line for line in recorded if line.skill != skill_id]
        already = {intents.clean(line.text) for line in recorded if line.skill == skill_id}
        self.collisions += find_duplicates(mine, others, already)
        if self.near_model and others:
            try:
                self._embedder = self._embedder or Embedder(self.near_model)
                self.collisions += _near(mine, others, self.threshold, self._embedder)
            except ModelUnavailable as error:
                self.unavailable.append(f"the paraphrase comparison was skipped: {error}")
                self.near_model = None

    def _against_model(self, mine: list[IntentLine], model: str) -> None:
        folder, skill_id = resolve_model(model), mine[0].skill
        index = fleet_models.optional_json(folder / "index.json")
        if index is None:
            self.notes.append(f"{model} has no index.json, so it cannot show exact duplicates")
        elif not _is_index(index):
            raise ModelUnavailable(f'{folder / "index.json"} needs "labels": lists by sentence key')
        else:
            self._add_new(find_indexed_duplicates(mine, index, skill_id))
        self._add_new(find_predicted(mine, folder, skill_id))

    def _add_new(self, collisions: list[Collision]) -> None:
        exact = (c for c in self.collisions if c.kind in ("duplicate", "known"))
        reported = {(collision.mine, collision.theirs.skill) for collision in exact}
        self.collisions += [c for c in collisions if (c.mine, c.theirs.skill) not in reported]


def _is_index(index: dict[str, Any]) -> bool:
    labels = index.get("labels")
    return isinstance(labels, dict) and all(
        isinstance(owners, list) and all(isinstance(owner, str) for owner in owners)
        for owners in labels.values()
    )
