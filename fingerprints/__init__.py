"""Documents in, verdicts out: which pages are duplicates, of what, and why."""

from fingerprints.document import Document
from fingerprints.estimate import estimate_pairs
from fingerprints.files import PDF, WORD
from fingerprints.filter import Filter
from fingerprints.index import Index
from fingerprints.judge import compare
from fingerprints.markup import parse_html
from fingerprints.methods import METHODS
from fingerprints.readers import InputError, read
from fingerprints.store import delete_scope, load, restore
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
