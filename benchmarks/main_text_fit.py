"""Fit the network that chooses a page's main text, or measure it on domains that it has not seen.

python -m benchmarks.main_text_fit DATA            writes fingerprints/reading/network.npz
python -m benchmarks.main_text_fit DATA --folds 5  fits five networks, and writes nothing

`benchmarks/rig/labelled_pages.py` says what the folder DATA holds.
"""

from __future__ import annotations

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import accumulate
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from torch.nn import functional

from benchmarks.rig.labelled_pages import APPLICATION, NEWS, Labelled, labelled_pages, print_scores
from benchmarks.rig.lessons import AllWords, Lesson, lessons, made_lesson
from fingerprints import Document
from fingerprints.reading import choice, network
from fingerprints.reading.features import Features

WIDTHS = {"words": 16, "elements": 32, "kind": 32, "lines": 32, "votes": 6, "told": 16, "odds": 1}
STEPS, BATCH, RATE, DECAY = 2200, 16, 6e-3, 0.1
DROPPED_WORDS, DROPPED_UNITS = 0.35, 0.1
MADE_PAGES, MADE_CHANCE = 2500, 0.25
FEWEST_DOMAINS = 25
"""A word of markup that fewer domains use is not learned."""
RECALL = 1.2
"""How many times as much a missing word counts as a surplus one."""


class Learner(network.Network):
    """The network in PyTorch, on several pages that are joined into one."""

    def __init__(self, words: int) -> None:
        super().__init__({"words": (0.05 * torch.randn(words, WIDTHS["words"])).requires_grad_()})

    def loss(self, batch: Sequence[Lesson]) -> torch.Tensor:
        """The mean over the pages of the cross entropy, and of what their F-score lacks."""
        pages = [one.features for one in batch]
        lines, elements = (torch.tensor([len(p[n]) for p in pages]) for n in (0, 2))
        of_line, self.of_element = map(torch.repeat_interleave, (lines, elements))
        self.roots = (elements.cumsum(0) - 1)[self.of_element]
        first_line, first_element = lines.cumsum(0) - lines, elements.cumsum(0) - elements
        self.of_line = of_line
        joined = Features(*(torch.from_numpy(np.concatenate(c)) for c in zip(*pages, strict=True)))
        odds = self.rate(
            joined._replace(
                starts=joined.starts + first_line[self.of_element],
                ends=joined.ends + first_line[self.of_element],
                opening=joined.opening + first_element[self.of_element],
                opened=joined.opened + first_element[of_line],
                closed=joined.closed + first_element[of_line],
            )
        )
        answers = torch.from_numpy(np.concatenate([one.answers for one in batch]))
        sizes = torch.from_numpy(np.concatenate([one.sizes for one in batch]))

        def by_page(values):
            return torch.zeros(len(batch)).index_add(0, of_line, values)

        # Where the answers are exact, a short line counts nearly as much as a long one.
        is_exact = [not one.page or one.page.type == APPLICATION for one in batch]
        weights = (sizes + 1) ** torch.where(torch.tensor(is_exact), 0.1, 0.55)[of_line]
        entropy = functional.binary_cross_entropy_with_logits(odds, answers, reduction="none")
        got, wanted = odds.sigmoid() * sizes, answers * sizes
        score = (1 + RECALL) * by_page(got * answers) / (by_page(got + RECALL * wanted) + 1)
        losses = by_page(entropy * weights) / by_page(weights) + 1 - score
        is_news = torch.tensor([bool(one.page and one.page.type == NEWS) for one in batch])
        return (losses * (1 + is_news)).mean()

    def _product(self, name, rows):
        if name not in self.weights:
            shape = rows.shape[1], WIDTHS[name.rstrip("0123456789")]
            scale = (0.1 if name.startswith("told") else 1) / shape[0] ** 0.5
            self.weights[name] = (scale * torch.randn(shape)).requires_grad_()
            self.weights[f"{name}.bias"] = torch.zeros(shape[1], requires_grad=True)
        return torch.addmm(self.weights[f"{name}.bias"], rows, self.weights[name])

    def _layer(self, name, *inputs):
        """Each page does without some units."""
        found = self._product(name, self._join(inputs, 1)).relu()
        kept = (torch.rand(BATCH, found.shape[1]) > DROPPED_UNITS) / (1 - DROPPED_UNITS)
        return found * self._take(kept, self.of_line if "lines" in name else self.of_element)

    def _embedded(self, names):
        """Each batch forgets some words, so that none is the only ground for a choice."""
        words = self.weights["words"]
        kept = (torch.rand(len(words), 1) > DROPPED_WORDS) / (1 - DROPPED_WORDS)
        return functional.embedding_bag(names, words * kept, mode="sum", padding_idx=0)

    def _for_elements(self, of_page):
        return self._take(of_page, self.of_element)

    def _of_page(self, of_elements):
        return self._take(of_elements, self.roots)

    def _take(self, rows, numbers):
        return rows.index_select(0, numbers)

    def _join(self, parts, axis):
        return torch.cat(list(parts), axis)


def fit(taught: Sequence[Lesson], words: Sequence[str], seed: int = 0) -> bytes:
    """Return the file of a network. `words` are those that the lessons number, from 1."""
    torch.manual_seed(seed)
    common, taught = _with_common_words(taught, len(words))
    learner, pick = Learner(len(common) + 1), random.Random(seed)
    learner.loss(taught[:1])  # which makes the weights
    optimizer = torch.optim.AdamW(learner.weights.values(), weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, RATE, STEPS, pct_start=0.1)
    chances = list(accumulate(_chances(taught)))
    for _ in range(STEPS):
        optimizer.zero_grad()
        learner.loss(pick.choices(taught, cum_weights=chances, k=BATCH)).backward()
        torch.nn.utils.clip_grad_norm_(learner.weights.values(), 1)
        optimizer.step()
        schedule.step()
    weights = {name: w.detach().numpy().astype(np.float16) for name, w in learner.weights.items()}
    weights["words"][0] = 0
    vocabulary = np.frombuffer("\n".join(words[n - 1] for n in common).encode(), np.uint8)
    np.savez_compressed(file := BytesIO(), vocabulary=vocabulary, **weights)
    return file.getvalue()


def _chances(taught: Sequence[Lesson]) -> Iterator[float]:
    """A page is drawn less often if it is huge, or if its domain has many."""
    pages = Counter(page.domain for page in {one.page for one in taught} if page)
    for one in taught:
        crowd = pages[one.page.domain] if one.page and one.page.domain else 1
        yield min(1, 500 / len(one.answers)) / crowd**0.5 if one.page else MADE_CHANCE


def _with_common_words(taught: Sequence[Lesson], count: int) -> tuple[list[int], list[Lesson]]:
    """Return the numbers of the words to learn, and the lessons with these numbered anew."""
    domains = defaultdict(set)
    for page, found, *_ in taught:
        for n in np.union1d(found.names, found.page_names).tolist() if page else ():
            domains[n].add(page.domain)
    common = sorted(n for n, users in domains.items() if n and len(users) >= FEWEST_DOMAINS)
    numbers = np.zeros(count + 1, np.int32)
    numbers[common] = range(1, len(common) + 1)

    def renumbered(found: Features) -> Features:
        return found._replace(names=numbers[found.names], page_names=numbers[found.page_names])

    return common, [one._replace(features=renumbered(one.features)) for one in taught]


def held_out(
    pages: Sequence[Labelled], taught: Sequence[Lesson], words: Sequence[str], folds: int
) -> Iterator[tuple[Labelled, str]]:
    """Yield each page with its text, by a network that was fitted to no page of its domain."""
    for fold in range(folds):
        others = [one for one in taught if not one.page or one.page.fold(folds) != fold]
        with patch.object(choice, "shipped", return_value=network.read(fit(others, words))):
            for page in pages:
                if page.fold(folds) == fold:
                    yield page, Document.from_html(page.html).text


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--folds", type=int, choices=range(2, 11))
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    pages, known = labelled_pages(args.data), AllWords()
    taught = [one for page in pages for one in lessons(page, known)]
    taught += [made_lesson(seed, known) for seed in range(MADE_PAGES)]
    if args.folds:
        print_scores(held_out(pages, taught, list(known.words), args.folds))
    else:
        file = Path(network.__file__).with_name(network.WEIGHTS)
        file.write_bytes(fit(taught, list(known.words)))


if __name__ == "__main__":
    main()
