"""Documents in, verdicts out: which pages are duplicates, of what, and why."""

from fingerprints.document import Document
from fingerprints.estimate import estimate_pairs
from fingerprints.filter import Filter
from fingerprints.judging.judge import compare
from fingerprints.methods import METHODS
from fingerprints.reading.files import PDF, WORD
from fingerprints.reading.markup import parse_html
from fingerprints.reading.sources import InputError, read
from fingerprints.storing.index import Index
from fingerprints.storing.rows import delete_scope, load, restore
from fingerprints.verdict import Comparison, Decision, Verdict

__all__ = [
    "METHODS",
    "PDF",
    "WORD",
    "Comparison",
    "Decision",
    "Document",
    "Filter",
    "Index",
    "InputError",
    "Verdict",
    "compare",
    "delete_scope",
    "estimate_pairs",
    "load",
    "parse_html",
    "read",
    "restore",
]
