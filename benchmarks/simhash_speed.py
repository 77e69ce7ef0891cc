"""Text to SimHash against the simhash package, on the main text of Python's manual."""

from contextlib import suppress

from simhash import Simhash

from benchmarks.rig.pages import manual
from benchmarks.rig.timing import cpu
from fingerprints import Document
from fingerprints.methods.simhash import simhash_of

if __name__ == "__main__":
    ours = theirs = 0.0
    for text in (Document.from_html(page).text for page in manual().values()):
        with suppress(OverflowError):  # the package fails on some texts under NumPy 2
            theirs += cpu(Simhash, text)
            ours += cpu(simhash_of, text)
    print(f"{theirs / ours:.0f} times as fast as simhash.Simhash")
