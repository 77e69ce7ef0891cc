"""The ways to fingerprint a document, by the names that settings and commands use."""

from __future__ import annotations

from fingerprints.methods.base import Fingerprint, Method
from fingerprints.methods.default import Default

METHODS: dict[str, Method] = {
    "default": Default(),
}

__all__ = ["METHODS", "Default", "Fingerprint", "Method"]
