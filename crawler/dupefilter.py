"""A dupefilter in fixed memory, for endless crawls by spiders that run without the store.

After Deng and Rafiei, "Approximately Detecting Duplicates for Streaming Data using Stable Bloom
Filters" (2006).
"""

from __future__ import annotations

import math
import random
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import RFPDupeFilter
from scrapy.utils.job import job_dir
from xxhash import xxh3_128_intdigest

from crawler.errors import UserError
from crawler.options import Options

FULL = 255
"""The value of a cell that was just set. The higher it is, the less early a key is forgotten."""


class StableBloomFilter:
    """A set that forgets its oldest keys, so that its false positives stay below `error`."""

    def __init__(self, cells: NDArray[np.uint8], error: float) -> None:
        self._cells = cells
        self._hashes = max(1, round(-math.log2(error)))
        # The paper's equation for the false-positive rate at the stable point, solved for P.
        empty = 1 - error ** (1 / self._hashes)
        spread = 1 / self._hashes - 1 / len(cells)
        self._aged = min(len(cells), math.ceil(1 / ((empty ** (-1 / FULL) - 1) * spread)))
        self._pick = random.Random()

    def add(self, key: bytes) -> bool:
        """Add a key, and return whether it seemed to be there. Only a new key ages the others."""
        start, stride = divmod(xxh3_128_intdigest(key), 2**64)
        places = [(start + n * stride + n**3) % len(self._cells) for n in range(self._hashes)]
        if self._cells[places].all():
            return True
        first = self._pick.randrange(len(self._cells))
        wrapped = max(0, first + self._aged - len(self._cells))
        for run in (self._cells[first : first + self._aged], self._cells[:wrapped]):
            run -= run > 0
        self._cells[places] = FULL
        return False


class StableBloomDupeFilter(RFPDupeFilter):
    """A DUPEFILTER_CLASS of fixed size. With JOBDIR, its cells are kept in a file there."""

    seen: StableBloomFilter

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        settings = crawler.settings
        options = Options.from_settings(settings)
        if not options.bloom_megabytes or not 0 < options.bloom_error < 1:
            limits = "DUSTCRAWL_BLOOM_ERROR between 0 and 1, and DUSTCRAWL_BLOOM_MEGABYTES above 0"
            raise UserError(f"the Bloom filter needs {limits}")
        debug = settings.getbool("DUPEFILTER_DEBUG")
        dupefilter = cls(debug=debug, fingerprinter=crawler.request_fingerprinter)
        dupefilter.seen = StableBloomFilter(_cells(options, job_dir(settings)), options.bloom_error)
        return dupefilter

    def request_seen(self, request: Request) -> bool:
        return self.seen.add(self.fingerprinter.fingerprint(request))


def _cells(options: Options, folder: str | None) -> NDArray[np.uint8]:
    size = options.bloom_megabytes * 2**20
    if folder is None:
        return np.zeros(size, np.uint8)
    # Cells that were set under other options mean nothing, so the name holds both.
    path = Path(folder, f"requests-{options.bloom_megabytes}-{options.bloom_error}.bloom")
    return np.asarray(np.memmap(path, np.uint8, "r+" if path.exists() else "w+", shape=size))
