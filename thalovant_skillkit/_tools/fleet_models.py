"""Fetch and load the fleet's models. model2vec is imported only when one is used."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from thalovant_skillkit._tools import sources
from thalovant_skillkit._tools.sources import SourceError

INSTALL_HINT = (
    "install thalovant-skillkit with its `fleet` extra (model2vec), or leave the models out "
    "with --no-fleet and --no-near"
)

# Named one by one, so that neither `encoder/` nor a serialised Python object is fetched.
_FILES = [
    "config.json",
    "model.safetensors",
    "tokenizer.json",
    "head.safetensors",
    "index.json",
    "training.json",
]
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_MAX_INDEX_BYTES = 200_000_000
_BATCH = 256


class ModelUnavailable(OSError):
    """A model could not be fetched or loaded, so its comparison did not run."""


def installed() -> bool:
    return find_spec("model2vec") is not None


def names_a_model(model: str) -> bool:
    return Path(model).is_dir() or _HUB_ID.fullmatch(model) is not None


def _brief(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def resolve_model(model: str) -> Path:
    """The folder of a model, downloaded if `model` is a Hub id; or `ModelUnavailable`."""
    if Path(model).is_dir():
        return Path(model)
    if not names_a_model(str(model)):
        raise ModelUnavailable(f"{model} is neither a folder nor a Hub id such as owner/name")
    if not installed():
        raise ModelUnavailable(f"{model} needs model2vec: {INSTALL_HINT}")
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(model, allow_patterns=_FILES))
    except Exception as error:  # Each release of the client has its own HTTP library's errors.
        raise ModelUnavailable(f"{model} could not be downloaded: {_brief(error)}") from error


def optional_json(path: Path) -> dict[str, Any] | None:
    if not path.is_file():
        return None
    try:
        data = sources.read_json(path, _MAX_INDEX_BYTES)
    except SourceError as error:
        raise ModelUnavailable(str(error)) from error
    if not isinstance(data, dict):
        raise ModelUnavailable(f"{path} must hold a JSON object")
    return data


def _load(folder: Path, module: str, class_name: str) -> Any:
    if not installed():
        raise ModelUnavailable(f"{folder} needs model2vec: {INSTALL_HINT}")
    try:
        return getattr(import_module(module), class_name).from_pretrained(str(folder))
    except Exception as error:  # tokenizers and safetensors raise plain Exception.
        raise ModelUnavailable(f"{folder} could not be loaded: {_brief(error)}") from error


def _batches(texts: Sequence[str]) -> Iterator[list[str]]:
    return (list(texts[start : start + _BATCH]) for start in range(0, len(texts), _BATCH))


def classify(folder: Path, texts: Sequence[str]) -> list[tuple[str, float]]:
    """The likeliest label of each text, with its probability."""
    # Without this file model2vec would build Python objects from `pipeline.skops`.
    if not (folder / "head.safetensors").is_file():
        raise ModelUnavailable(
            f"{folder} has no head.safetensors, and the older pipeline.skops is never loaded: "
            "save the classifier again with a current model2vec"
        )
    pipeline = _load(folder, "model2vec.inference", "StaticModelPipeline")
    best = []
    try:
        for batch in _batches(texts):
            for row in pipeline.predict_proba(batch):
                best.append((str(pipeline.classes_[row.argmax()]), float(row.max())))
    except (ValueError, TypeError, IndexError) as error:
        raise ModelUnavailable(f"{folder} holds no usable classifier: {_brief(error)}") from error
    return best


class Embedder:
    def __init__(self, model: str) -> None:
        self._model = _load(resolve_model(model), "model2vec", "StaticModel")

    def _unit_vectors(self, texts: Sequence[str]) -> Any:
        import numpy as np

        vectors = np.concatenate([self._model.encode(batch) for batch in _batches(texts)])
        vectors = vectors.astype(np.float32)
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)

    def closest(self, texts: Sequence[str], others: Sequence[str]) -> Iterator[tuple[int, float]]:
        """For each text, the index of the closest of `others` and the cosine between them."""
        candidates = self._unit_vectors(others).T
        for batch in _batches(texts):
            for row in self._unit_vectors(batch) @ candidates:
                yield int(row.argmax()), min(float(row.max()), 1.0)
