"""The embedding model that the m2v engine is judged with. Only `fetch` uses the network."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from .refusal import Refused

SOURCE = "sentence-transformers/all-MiniLM-L6-v2"
_WORD_TABLE = "embeddings.word_embeddings.weight"
_FILES = ("config.json", "model.safetensors", "tokenizer.json")
#: Names the folder of a model for the m2v engine.
M2V_SETTING = "THALOVANT_M2V_MODEL"


def cache_folder() -> Path:
    """Where what is worth building only once is kept, such as a small model."""
    if chosen := os.environ.get("THALOVANT_CONFORMANCE_CACHE"):
        return Path(chosen).absolute()
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(base, "thalovant-conformance").absolute()


def folder() -> Path | None:
    """The user's model, or else the one that `fetch` built, or None."""
    if not (chosen := os.environ.get(M2V_SETTING)):
        return None if _lacking(_cached()) else _cached()
    model = Path(chosen).expanduser()
    if lacking := _lacking(model):
        raise Refused(f"{M2V_SETTING} must name a model2vec folder; {chosen} has no {lacking}")
    return model


def fetch() -> Path:
    """Build a static model from a sentence encoder's word table, unless it is there already."""
    target = _cached()
    if not _lacking(target):
        return target
    try:
        from huggingface_hub import hf_hub_download
        from model2vec import StaticModel
        from safetensors import safe_open
        from tokenizers import Tokenizer
    except ImportError as error:
        raise Refused(f"{error.name} is missing: pip install ovos-m2v-pipeline") from error
    try:
        tokenizer = Tokenizer.from_file(hf_hub_download(SOURCE, "tokenizer.json"))
        weights = hf_hub_download(SOURCE, "model.safetensors")
    except Exception as error:  # each release of the client has its own HTTP library's errors
        cause = str(error).strip().partition("\n")[0]
        raise Refused(f"{SOURCE} could not be downloaded: {cause}") from error
    tokenizer.no_padding()
    with safe_open(weights, framework="numpy") as tensors:
        vectors = tensors.get_tensor(_WORD_TABLE).astype("float16")
    try:
        target.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            StaticModel(vectors, tokenizer, normalize=True).save_pretrained(Path(scratch))
            for name in _FILES:
                Path(scratch, name).replace(target / name)
    except OSError as error:
        raise Refused(f"{target} cannot be written: {error.strerror}") from error
    return target


def _cached() -> Path:
    return cache_folder() / "m2v-minilm"


def _lacking(model: Path) -> str:
    return ", ".join(name for name in _FILES if not (model / name).is_file())
