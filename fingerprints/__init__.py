"""Documents in, verdicts out: which pages are duplicates, of what, and why.

The names below are public. The modules are not.
"""

from fingerprints.document import Document
from fingerprints.estimate import estimate_pairs
from fingerprints.filter import Filter
from fingerprints.judging.judge import compare
from fingerprints.sources import InputError, read
from fingerprints.verdict import Comparison, Decision, Verdict

__all__ = [
    "Comparison",
    "Decision",
    "Document",
    "Filter",
    "InputError",
    "Verdict",
    "compare",
    "estimate_pairs",
    "read",
]
