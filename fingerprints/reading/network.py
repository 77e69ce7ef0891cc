"""A small neural network that rates how likely each line of a page is to be main text.

It works in rounds. In each, the lines vote, each element adds up the votes within, before and
after it, and each line then hears from its neighbours and from all the elements around it. So a
line is judged by its company, in time that is linear in the size of the page.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from importlib import resources
from io import BytesIO
from typing import Any

import numpy as np

from fingerprints.reading.features import Features, Vocabulary

ROUNDS = 2
WEIGHTS = "network.npz"

_ONE_THREAD = 2**18
"""Multiplications in one product of matrices. For more, OpenBLAS starts threads that spin."""


class Network:
    """The fit overrides the methods that begin with an underscore, to run on many pages at once."""

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self.weights = weights

    def rate(self, page: Features) -> Any:
        """Return the log-odds of each line."""
        names = self._embedded(page.names)
        kind = self._for_elements(self._embedded(page.page_names))
        elements = self._layer("elements", page.elements, names)
        elements = elements + self._product("kind", kind)
        lines = self._layer("lines", page.lines)
        for n in range(ROUNDS):
            votes = self._squashed(self._product(f"votes{n}", lines))
            elements = self._layer(f"elements{n}", elements, *self._tallies(page, votes))
            told = self._product(f"told{n}", elements)
            begun = self._take(self._running(self._take(told, page.opening)), page.opened)
            around = begun - self._take(self._running(told), page.closed)
            beside = self._join([votes[:1], votes, votes[-1:]], 0)
            lines = self._layer(f"lines{n}", lines, around, beside[:-2], beside[2:])
        return self._product("odds", lines)[:, 0]

    def _tallies(self, page: Features, votes: Any) -> list[Any]:
        """For each element: its mean vote, its share of the page's, the share before it, and the
        page's mean vote."""
        running = self._running(self._join([votes * page.weights, page.weights], 1))
        before = self._take(running, page.starts)
        within = self._take(running, page.ends) - before
        whole, first = self._of_page(within) + 0.1, self._of_page(before)
        mean = within[:, :-1] / (within[:, -1:] + 0.05)
        return [mean, within / whole, (before - first) / whole, self._of_page(mean)]

    def _layer(self, name: str, *inputs: Any) -> Any:
        return np.maximum(self._product(name, self._join(inputs, 1)), 0)

    def _product(self, name: str, rows: Any) -> Any:
        matrix = self.weights[name]
        if len(rows) <= (step := _ONE_THREAD // matrix.size):
            found = rows @ matrix
        else:
            found = self._join([rows[n : n + step] @ matrix for n in range(0, len(rows), step)], 0)
        found += self.weights[f"{name}.bias"]
        return found

    def _embedded(self, names: Any) -> Any:
        return self.weights["words"].take(names.T, 0).sum(0)

    def _for_elements(self, of_page: Any) -> Any:
        return of_page

    def _of_page(self, of_elements: Any) -> Any:
        """Return the root's row, once for each element."""
        return of_elements[-1:].repeat(len(of_elements), 0)

    def _running(self, rows: Any) -> Any:
        """Return the sums of the first 0, 1, 2… rows."""
        return self._join([rows[:1] * 0, rows], 0).cumsum(0)

    def _squashed(self, values: Any) -> Any:
        return 0.5 + 0.5 * values / (1 + abs(values))

    def _take(self, rows: Any, numbers: Any) -> Any:
        return rows.take(numbers, 0)

    def _join(self, parts: Any, axis: int) -> Any:
        return np.concatenate(parts, axis)


def read(file: bytes) -> tuple[Network, Vocabulary]:
    """Return the network and the vocabulary in a file that the fit has written."""
    with np.load(BytesIO(file)) as stored:
        weights = {name: stored[name].astype(np.float32) for name in stored if name != "vocabulary"}
        return Network(weights), Vocabulary(stored["vocabulary"].tobytes().decode().split("\n"))


@cache
def shipped() -> tuple[Network, Vocabulary]:
    return read(resources.files("fingerprints.reading").joinpath(WEIGHTS).read_bytes())
