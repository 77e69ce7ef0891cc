"""Progressive multiple sequence alignment.

After Rodrigues, Cristo, de Moura and da Silva, "Removing DUST Using Multiple Alignment of
Sequences" (2015).
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum

Column = tuple[str | None, ...]
"""One token from each sequence, or None for a gap."""

_PAIRING = 0.01
"""The score for pairing any two tokens, so that unlike ones at one place leave no gaps."""


class Consensus(Enum):
    INVARIANT = "one token"
    VARIANT = "several tokens"
    IRRELEVANT = "a gap"


def consensus(column: Column) -> Consensus:
    if None in column:
        return Consensus.IRRELEVANT
    return Consensus.INVARIANT if len(set(column)) == 1 else Consensus.VARIANT


def align(sequences: Sequence[Sequence[str]]) -> list[Column]:
    """Align the sequences, joining the most similar first. Rows stay in the order given.

    >>> align([["q", "7", "a-title"], ["q", "7"], ["amp", "q", "7"]])
    [(None, None, 'amp'), ('q', 'q', 'q'), ('7', '7', '7'), ('a-title', None, None)]
    """
    order, waiting = [0], list(range(1, len(sequences)))
    columns: list[Column] = [(token,) for token in sequences[0]]
    while waiting:
        present = {token for column in columns for token in column}
        nearest = max(waiting, key=lambda row: _jaccard(present, set(sequences[row])))
        waiting.remove(nearest)
        columns = _extend(columns, len(order), sequences[nearest])
        order.append(nearest)
    places = sorted(range(len(order)), key=order.__getitem__)
    return [tuple(column[place] for place in places) for column in columns]


def _extend(columns: list[Column], rows: int, tokens: Sequence[str]) -> list[Column]:
    """Return an alignment with one more sequence, by Needleman-Wunsch with a Jaccard score."""
    sets = [set(column) - {None} for column in columns]
    gains = [[_PAIRING + (token in held) / len(held) for token in tokens] for held in sets]
    best = [[0.0] * (len(tokens) + 1) for _ in range(len(columns) + 1)]
    for i in reversed(range(len(columns))):
        for j in reversed(range(len(tokens))):
            best[i][j] = max(best[i + 1][j + 1] + gains[i][j], best[i + 1][j], best[i][j + 1])
    extended: list[Column] = []
    i = j = 0
    while i < len(columns) or j < len(tokens):
        both = i < len(columns) and j < len(tokens)
        if both and best[i][j] == best[i + 1][j + 1] + gains[i][j]:
            extended.append((*columns[i], tokens[j]))
            i, j = i + 1, j + 1
        elif i < len(columns) and best[i][j] == best[i + 1][j]:
            extended.append((*columns[i], None))
            i += 1
        else:
            extended.append((*[None] * rows, tokens[j]))
            j += 1
    return extended


def _jaccard(one: set[str | None], other: set[str | None]) -> float:
    return len(one & other) / (len(one | other) or 1)
