"""Documents in, verdicts out: which pages are duplicates, of what, and why."""

from fingerprints.document import Document
from fingerprints.files import PDF, WORD
from fingerprints.filter import Filter
from fingerprints.index import Index
from fingerprints.judge import compare
from fingerprints.markup import parse_html
from fingerprints.methods import METHODS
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
    "Verdict",
    "compare",
    "delete_scope",
    "load",
    "parse_html",
    "restore",
]
