"""What a link's text means, by a sentence-embedding model. It needs the extra `embeddings`.

Words alone cannot tell that "Apollo 11" belongs to spaceflight until such a page has been read.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from more_itertools import chunked

from crawler.errors import UserError
from crawler.topic.logistic import Floats
from crawler.topic.vectors import Slots

Embed = Callable[[Sequence[str]], Floats]
"""Gives each text a vector of length one."""

_FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
_MAX_TOKENS = 32
_BATCH = 64


class Meaning:
    def __init__(self, embed: Embed, topic: str) -> None:
        self._embed, self._typed = embed, topic
        self._topic = embed([topic])[0]
        self._relevant = np.zeros_like(self._topic)
        self._vectors = np.zeros((0, len(self._topic)), np.float16)

    def aim_at(self, examples: Sequence[str]) -> None:
        """The examples together count as much as the typed words."""
        total = self._embed(examples).mean(axis=0) + self._topic * bool(self._typed.strip())
        self._topic = total / np.linalg.norm(total)

    def read(self, names: Mapping[int, str]) -> None:
        """Take in the texts of links, by their nodes."""
        if not names:
            return
        if (last := max(names)) >= len(self._vectors):
            self._vectors = np.pad(self._vectors, [(0, last + 1), (0, 0)])
        self._vectors[list(names)] = self._embed(list(names.values()))

    def refit(self, ids: Slots, outcomes: Floats) -> None:
        """Find the direction from the links that disappointed to those that did not."""
        good, bad = outcomes**2, (1 - outcomes) ** 2
        self._relevant = (good / (good.sum() + 0.5) - bad / (bad.sum() + 5)) @ self._vectors[ids]

    def compare(self, ids: Slots) -> Floats:
        """Two rows: how like the topic each link is, and how like the relevant links."""
        directions = np.array([3 * self._topic, 10 * self._relevant], np.float32)
        return np.array(directions @ self._vectors[ids].astype(np.float32).T, float)


def load_model(name: str) -> Embed:
    """From a folder, or else from the Hugging Face repository of that name."""
    try:
        from huggingface_hub import hf_hub_download
        from onnxruntime import InferenceSession
        from tokenizers import Tokenizer
    except ImportError:
        raise UserError("DUSTCRAWL_EMBEDDINGS needs: pip install '.[embeddings]'") from None
    try:
        is_local = Path(name).is_dir()
        model, words = (Path(name, f) if is_local else hf_hub_download(name, f) for f in _FILES)
        session, tokenizer = InferenceSession(str(model)), Tokenizer.from_file(str(words))
    except Exception as error:  # The three libraries have no narrower class in common.
        cause = str(error).strip().partition("\n")[0]
        raise UserError(f"DUSTCRAWL_EMBEDDINGS: cannot load a model from {name}: {cause}") from None
    tokenizer.enable_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)

    def pooled(texts: Sequence[str]) -> Floats:
        encoded = tokenizer.encode_batch(list(texts))
        ids, mask = (
            np.array([e.ids for e in encoded]),
            np.array([e.attention_mask for e in encoded]),
        )
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        tokens = session.run(None, {i.name: given[i.name] for i in session.get_inputs()})[0]
        total = (tokens * mask[..., None]).sum(axis=1)
        return np.array(total / np.linalg.norm(total, axis=1, keepdims=True), float)

    return lambda texts: np.concatenate([pooled(batch) for batch in chunked(texts, _BATCH)])
