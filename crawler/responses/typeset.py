"""Find the TeX in a page's text that MathJax or KaTeX would draw in a browser."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lxml.etree import _Element

from fingerprints.reading.formulas import notation

DOLLARS = r"(?<![\\\w$])\$(?=[^\s$])(?:[^$`\\]|\\.){1,1000}+(?<=\S)\$(?!\d)"
"""A formula between single dollar signs, by Pandoc's rule, which leaves "$5 to $10" alone."""

_USUAL = (
    r"\\\((?:[^\\]|\\[^()])++\\\)|\\\[(?:[^\\]|\\[^][])++\\\]|\$\$(?:[^$\\]|\\.)++\$\$"
    r"|\\begin\{(?P<name>\w+\*?)\}(?:(?!\\begin\{(?P=name)\}).){1,5000}?\\end\{(?P=name)\}"
)
_DELIMITED = {
    False: re.compile(_USUAL, re.DOTALL),
    True: re.compile(f"{_USUAL}|{DOLLARS}", re.DOTALL),
}
_LIBRARY = re.compile(r"(?i)mathjax|katex|renderMathInElement")
_TAKES_DOLLARS = re.compile(r"""["']\$["']""")
_NAMED = re.compile(r"(?i)(?<![a-z])(math|arithmatex|katex|mathjax|latex|tex)(?![a-z])")


class Typeset:
    """Which delimiters mark a formula on one page. Elsewhere they are ordinary signs."""

    def __init__(self, root: _Element) -> None:
        scripts = (f"{one.get('src')} {(one.text or '')[:5000]}" for one in root.iter("script"))
        setup = " ".join(filter(_LIBRARY.search, scripts))
        self._has_library, self._takes_dollars = bool(setup), bool(_TAKES_DOLLARS.search(setup))

    def split(self, text: str, parent: _Element) -> Iterator[tuple[str, bool]]:
        """Yield the parts of a text in `parent`, each with whether it is a formula."""
        start = 0
        if "\\" in text or "$" in text:
            is_named = bool(_NAMED.search(parent.get("class", "")))
            pattern = _DELIMITED[is_named or self._takes_dollars]
            for match in pattern.finditer(text) if is_named or self._has_library else ():
                yield text[start : match.start()], False
                yield notation(match[0], match[0].startswith(("$$", "\\[", "\\begin"))), True
                start = match.end()
        yield text[start:], False
