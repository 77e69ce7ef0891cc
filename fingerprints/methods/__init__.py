"""The ways to fingerprint a document, by the names that settings and commands use."""

from __future__ import annotations

from fingerprints.methods.base import Method
from fingerprints.methods.default import Default
from fingerprints.methods.imatch import IMatch
from fingerprints.methods.keyphrases import Keyphrases
from fingerprints.methods.shingling import Shingling
from fingerprints.methods.simhash import SimHash
from fingerprints.methods.spotsigs import SpotSigs
from fingerprints.methods.supershingles import SuperShingles
from fingerprints.methods.terms import TermDifference

METHODS: dict[str, Method] = {
    "default": Default(),
    "simhash": SimHash(),
    "shingles": Shingling(),
    "supershingles": SuperShingles(),
    "imatch": IMatch(),
    "spotsigs": SpotSigs(),
    "keyphrases": Keyphrases(),
    "keyphrases-cosine": Keyphrases("cosine"),
    "terms": TermDifference(),
}
