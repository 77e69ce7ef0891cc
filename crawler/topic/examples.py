"""Read the spider's `examples` argument."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from itertools import islice

from crawler.errors import UserError
from dust.url import resolve
from fingerprints import Document, InputError, read

MAX_EXAMPLES = 200
"""Documents that are read from one folder or file. More would hardly change their centroid."""


def read_examples(typed: str | Sequence[object]) -> tuple[list[str], list[Document]]:
    """Return the URLs that are yet to be fetched, and the documents in files and folders."""
    urls, documents = [], []
    if isinstance(typed, str):
        typed = [typed] if os.access(typed, os.F_OK) else typed.split()
    for place in map(str, typed):
        if re.match("(?i)https?://", place) and (url := resolve(place)):
            urls.append(url)
            continue
        try:
            found = [*islice((one for one in read(place) if len(one.terms)), MAX_EXAMPLES)]
        except InputError as error:
            raise UserError(f"cannot read the example {error}") from None
        if not found:
            raise UserError(f"the example {place} has no text")
        documents += found
    return urls, documents
