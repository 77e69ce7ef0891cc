"""`dustcrawl rules apply`: the normal forms of URLs."""

from __future__ import annotations

import os
import sys

from crawler.options import Options
from crawler.output.terminal import note, printable
from crawler.store.database import is_missing
from crawler.tools.rules import known


def apply(options: Options, urls: list[str]) -> None:
    """Print each URL's normal form, line by line, so that another program can wait for it."""
    rules = known.rule_set(options)
    if options.db != Options.db and is_missing(options.db):
        note("The store does not exist, so only rule files apply.")
    for line in map(os.fsencode, urls) if urls else sys.stdin.buffer:
        url = line.decode("utf-8-sig", "surrogateescape").rstrip("\r\n")
        form = printable(rules.normal_form(url))
        sys.stdout.buffer.write(f"{form}\n".encode(errors="surrogateescape"))
        sys.stdout.buffer.flush()
