"""Load a sentence-embedding model, and turn texts into vectors with it."""

from __future__ import annotations

import logging
import re
from bisect import bisect
from collections.abc import Callable, Sequence
from configparser import ConfigParser
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from more_itertools import chunked, map_reduce
from numpy.typing import NDArray

from crawler.errors import UserError
from fingerprints.words import words

logger = logging.getLogger(__name__)

Vectors = NDArray[np.float32]

ENGLISH = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISIONS = {
    ENGLISH: "751bff37182d3f1213fa05d7196b954e230abad9",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
MAX_TOKENS = 256
"""Tokens that are read of one text at most. The models were trained on no longer ones."""
MIN_WORDS = 30
"""In English, at least one word in so many is in `_COMMONEST`. A shorter text cannot be told."""
PIECES_A_WORD = 1.4
"""A model knows a text's words if it cuts them into no more tokens than this. More lets other
languages pass, and fewer turns away English with many names."""

_COMMONEST = frozenset(b"the and of to with that this from it are by you which have has".split())
_NAMES = {"english": ENGLISH, "multilingual": MULTILINGUAL}
_ONNX = "onnx/model_quantized.onnx"
_BATCH = 32
# Their mean is what a model's vectors have in common, whatever the subject.
_UNRELATED = (
    "The committee met on Tuesday to discuss the new timetable.",
    "A river runs through the old part of the town.",
    "She was born in 1921 and studied at the university.",
    "Mix the flour with water and leave it for an hour.",
    "Click the button to save your settings.",
    "The team lost the last match of the season.",
    "Prices rose by three percent in the second quarter.",
    "This species is found in forests and open country.",
    "The album was recorded in two weeks.",
    "Heat passes from a warmer body to a colder one.",
    "The army crossed the border in the spring.",
    "Contact us if you have any questions.",
)


class MissingExtra(UserError):
    """A model's weights must be converted, and the packages for that are not installed."""


class Encoder:
    def __init__(self, model: Path, tokenizer: Path, knows_only_english: bool = False) -> None:
        from onnxruntime import InferenceSession, SessionOptions, disable_telemetry_events
        from tokenizers import Tokenizer

        disable_telemetry_events()  # The user's program may have imported it before we did.
        options = SessionOptions()
        options.intra_op_num_threads = 1  # On texts this short, more threads only spin.
        options.log_severity_level = 4  # An error is raised, and need not be printed as well.
        self._session = InferenceSession(str(model), options, ["CPUExecutionProvider"])
        self._inputs = [one.name for one in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._knows_only_english = knows_only_english
        self.max_tokens = MAX_TOKENS
        """Tokens that this model reads of one text."""
        # Neither an ONNX file nor a tokenizer reliably states the limit, so it is found by trying.
        if self._fails_on(MAX_TOKENS):
            self.max_tokens = bisect(range(1, MAX_TOKENS), False, key=self._fails_on) or MAX_TOKENS
        self.usual: Vectors = self.embed(_UNRELATED).mean(axis=0)
        """The mean embedding of unrelated texts, which is subtracted before others are compared."""

    def _fails_on(self, tokens: int) -> bool:
        try:
            self.embed(["a " * tokens], tokens)
        except Exception:  # onnxruntime's errors have no narrower class in common.
            return True
        return False

    def reads(self, text: str) -> bool:
        """Return whether the model knows a text's language. Texts in others all look alike."""
        if not self._knows_only_english or _is_english(text):
            return True
        # A list or a table lacks the commonest words, but the model knows its words whole.
        said = re.findall(r"[^\W\d_]{4,}", text[:1000])[:50]
        self._tokenizer.enable_truncation(MAX_TOKENS)
        pieces = len(self._tokenizer.encode(" ".join(said), add_special_tokens=False))
        return pieces <= PIECES_A_WORD * len(said)

    def embed(self, texts: Sequence[str], tokens: int = MAX_TOKENS) -> Vectors:
        """Return a unit vector for the start of each text. The time grows with `tokens`."""
        self._tokenizer.enable_truncation(min(tokens, self.max_tokens))
        encoded = [self._tokenizer.encode(text[: 8 * tokens]).ids for text in texts]
        found: dict[int, Vectors] = {}
        # Texts of one length share a batch, so none needs padding.
        for alike in map_reduce(range(len(texts)), lambda n: len(encoded[n])).values():
            for batch in chunked(alike, _BATCH):
                ids = np.array([encoded[n] for n in batch], np.int64)
                given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
                output = self._session.run(None, {name: given[name] for name in self._inputs})
                found.update(zip(batch, output[0].sum(axis=1), strict=True))
        return unit(np.array([found[n] for n in range(len(texts))]))


def _is_english(text: str) -> bool:
    """Return whether a text has the commonest English words or, if it is short, only ASCII.

    >>> _is_english("It is an owl."), _is_english("Die Eule ist in der Nacht wach. " * 5)
    (True, False)
    """
    said = words(text[:2000])
    if len(said) < MIN_WORDS:
        return text.isascii()
    return sum(map(_COMMONEST.__contains__, said)) >= len(said) / MIN_WORDS


def unit(vectors: Vectors) -> Vectors:
    """Return the vectors scaled to length one. A zero vector stays zero."""
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


def encoder_for(setting: str | None) -> Encoder | None:
    """Load the model that `DUSTCRAWL_EMBEDDINGS` names, or warn and return None.

    A model that fails to load is an error, unless it is the default and was not asked for.
    """
    word = (setting or "1").lower()
    is_wanted = ConfigParser.BOOLEAN_STATES.get(word, False if word == "none" else None)
    cause = "DUSTCRAWL_EMBEDDINGS is off"
    if is_wanted is not False:
        name = ENGLISH if is_wanted else _NAMES.get(word, setting or "")
        try:
            return load(name)
        except MissingExtra as error:
            raise UserError(f"DUSTCRAWL_EMBEDDINGS={setting} {error}") from None
        except Exception as error:  # The libraries have no narrower class in common.
            first_line = str(error).strip().partition("\n")[0].partition(". ")[0]
            cause = f"cannot load a model from {name} ({first_line})"
            if setting:
                raise UserError(f"DUSTCRAWL_EMBEDDINGS: {cause}") from None
    logger.warning("The topic is judged by its words alone, which finds less: %s", cause)
    return None


def load(name: str) -> Encoder:
    """Load a model from a folder, or else from the Hugging Face repository of that name.

    The hub is contacted only while the cache lacks the model.
    """
    if Path(name).is_dir():
        return _encoder(name, lambda folder, file: Path(folder, file).resolve(strict=True))
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    if name == MULTILINGUAL:
        _require_extra()  # Before anything is downloaded.
    try:
        # Another program may have cached other files of the repository.
        with suppress(FileNotFoundError, ValueError):
            return _encoder(name, _cached)
    except MissingExtra:
        with suppress(Exception):  # The repository may have an ONNX file that is not cached yet.
            return _encoder(name, _downloaded)
        raise
    return _encoder(name, _downloaded)


def _cached(name: str, file: str) -> Path:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(name, file, revision=REVISIONS.get(name))
    if not isinstance(path, str):
        raise FileNotFoundError(file)
    return Path(path)


def _downloaded(name: str, file: str) -> Path:
    import huggingface_hub as hub

    revision = REVISIONS.get(name)
    # Without a network this fails at once, where a download would retry for half a minute.
    hub.get_hf_file_metadata(hub.hf_hub_url(name, file, revision=revision))
    return Path(hub.hf_hub_download(name, file, revision=revision))


def _encoder(name: str, fetch: Callable[[str, str], Path]) -> Encoder:
    tokenizer = fetch(name, "tokenizer.json")
    return Encoder(_onnx_file(name, fetch), tokenizer, knows_only_english=name == ENGLISH)


def _onnx_file(name: str, fetch: Callable[[str, str], Path]) -> Path:
    """Return a repository's ONNX file or, if it has none, one converted from its weights."""
    if name == ENGLISH:
        return fetch(name, _ONNX)
    if name != MULTILINGUAL:
        with suppress(Exception):
            return fetch(name, _ONNX)
    config = fetch(name, "config.json")
    _require_extra()
    from crawler.topic.conversion import converted

    return converted(config, fetch(name, "model.safetensors"))


def _require_extra() -> None:
    """Raise `MissingExtra` unless the packages that convert weights to ONNX are installed."""
    if not all(map(find_spec, ("onnx", "safetensors"))):
        raise MissingExtra(
            "needs the multilingual extra, which converts a model to ONNX:"
            " pip install '.[multilingual]'"
        )
