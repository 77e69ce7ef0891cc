"""The weights of the logistic models. Each is a pair: without an embedding of the text, and with.

`python -m benchmarks.harvest_fit` suggests new values. With embeddings it suggests zero for a
link's keywords and URL, which in an encyclopedia repeat its text. Other sites need those weights.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from crawler.topic.logistic import Floats


class Weights:
    def __init__(self, by_name: dict[str, tuple[float, float]]) -> None:
        self.names, self.values = list(by_name), np.array([*by_name.values()], float)

    def odds(self, features: Floats, is_read: NDArray[np.bool_]) -> Floats:
        """Return log odds. The first axis of `features` is pages or links, and the last `names`."""
        by_words, by_meaning = (features @ self.values).T
        return np.asarray(np.where(is_read, by_meaning, by_words).T)


# How relevant a page is by the user's words and examples alone.
CUES = Weights(
    {
        "constant": (-3.49, -3.91),
        "meaning like the wording": (0, 6.97),
        "density of keywords": (1.53, 0.76),
        "a keyword": (1.8, 1.12),
        "a keyword at the start": (0.89, 0.11),
        "constant, for examples": (-3.57, -5.28),
        "meaning like the examples": (0, 8.31),
        "words like the examples": (9.3, 4.24),
    }
)
# How relevant it is, if the crawl's other pages count too.
EVIDENCE = Weights(
    {
        "constant": (-3.07, -4.4),
        "cues": (0.65, 0.79),
        "trust": (2.43, 4.07),
        "words like the good pages": (1.83, 1.33),
        "linked pages": (1.73, 2.09),
    }
)
# How likely a link is to lead to the topic. The crawl is *searching* until it has relevant pages.
LINKS = Weights(
    {
        "constant": (0.15, -1.21),
        "harvest so far": (-1.79, -0.92),
        "parents, while searching": (-0.39, -0.99),
        "relevant parents": (0.15, 0.17),
        "other parents": (-1.2, -1),
        "relevant siblings": (0.68, 0.37),
        "share of the parents' links": (0.27, 0.23),
        "keywords in the name": (0.23, 0.1),
        "keywords in the name, while searching": (1.42, 0.3),
        "name made of keywords": (1.05, 0),
        "name like the profile": (0.85, 0.29),
        "a word of it like the profile": (0.95, 0.1),
        "keywords around, while searching": (0.59, 0),
        "words around like the profile": (0.08, 0.35),
        "past gains of the name's words": (0.28, 0),
        "past gains of the URL's words": (1.53, 0.4),
        "meaning like the topic, while searching": (0, 0.46),
        "meaning very like the topic": (0, 0.3),
        "meaning like all wordings": (0, 1.04),
        "meaning like relevant links": (0, 1.62),
    }
)
