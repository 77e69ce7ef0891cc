"""Text to SimHash against simhash.Simhash(text), on the main text of Python's manual."""

from contextlib import suppress

from simhash import Simhash

from benchmarks.rig.pages import manual
from benchmarks.rig.timing import cpu
from fingerprints import Document
from fingerprints.methods.simhash import simhash_of
from fingerprints.sketches import simhash
from fingerprints.words import hashes, words


def with_numpy(text: str) -> int:
    return simhash(hashes(set(words(text))))


if __name__ == "__main__":
    method = default = theirs = 0.0
    for text in (Document.from_html(page).text for page in manual().values()):
        with suppress(OverflowError):  # the package fails on some texts under NumPy 2
            theirs += cpu(Simhash, text)
            method += cpu(simhash_of, text)
            default += cpu(with_numpy, text)
    print(f"method simhash: {theirs / method:.0f} times as fast as simhash.Simhash(text)")
    print(f"default method: {theirs / default:.0f} times as fast")
