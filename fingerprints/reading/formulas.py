"""Replace each formula, however often a page draws it, by its TeX source between dollar signs."""

from __future__ import annotations

import re
from itertools import islice, takewhile
from urllib.parse import unquote_plus

from lxml import etree
from lxml.etree import _Element

from fingerprints.reading.elements import detach, is_blank, make_literal, outermost, text_of
from fingerprints.reading.mathml import name_of, to_tex

MATHML = ("math", "mml:math", "m:math")

_COMMENT = re.compile(r"(?<!\\)%[^\n%]*\n|%\]\]>")
_DELIMITED = re.compile(r"\$\$?(.+?)\$?\$|\\\((.+)\\\)|\\\[(.+)\\\]")
_STYLED = re.compile(r"\{\\(?:display|text)style (.+)\}")
_GLYPH = re.compile(r"(?:mjx-c|data-c=\")(1?[0-9A-F]{2,4})\b")
_NAMED = re.compile(r"(?i)(?<![a-z])(la|mime|math)?(tex|math|equation|formula)(?![a-z])|codecogs")
_TEX_SIGN = re.compile(r"\\[a-zA-Z]|[\^=]|_\{")
_SURELY_TEX = re.compile(r"\\[a-z]+ ?\{|^\$.+\$$|^\{\\|^\\[(\[]")
_WORD = re.compile(r"[^\W\d_]{3}")


def notation(tex: str, is_display: bool) -> str:
    r"""Return a formula on one line, between dollar signs.

    >>> print(notation(r"{\displaystyle x^2}", False), notation("\\[ a % first\n + b \\]", True))
    $x^2$ $$a + b$$
    """
    tex = " ".join(_COMMENT.sub(" ", tex).split())
    for wrapping in (_DELIMITED, _STYLED):
        if (match := wrapping.fullmatch(tex)) and _is_whole(inner := match[match.lastindex or 0]):
            tex = inner.strip()
    dollars = "$" * (1 + is_display)
    return tex and f"{dollars}{tex}{'{}' * tex.endswith(chr(92))}{dollars}"


def from_mathml(math: _Element) -> None:
    """Replace a `math` element, and the drawing or picture that repeats it."""
    tex, whole = _source(math), math
    for box in islice(math.iterancestors(), 3):
        others = [one for one in islice(box, 4) if one is not whole]
        is_bare = is_blank(box.text) and all(is_blank(one.tail) for one in (whole, *others))
        if not is_bare or not _is_wrapper(box):
            break
        if len(others) > 2 or not all(_repeats(one, tex) for one in others):
            break
        whole = box
    after = whole.getnext() if is_blank(whole.tail) else None
    if after is not None and after.tag == "img" and _repeats(after, tex):
        detach(after)
    make_literal(whole, notation(tex, math.get("display") == "block"))


def from_script(script: _Element) -> None:
    """Replace the script that holds a formula for MathJax 2, and what MathJax drew before it."""
    kind, source = script.get("type", ""), script.text or ""
    before = islice(script.itersiblings(preceding=True), 3)
    for drawn in list(takewhile(_is_drawn_by_mathjax, before)):
        detach(drawn)
    if "mml" in kind and (parsed := etree.HTML(source.encode() or b" ")) is not None:
        source = to_tex(parsed)
    make_literal(script, notation(source, "display" in kind))


def from_container(container: _Element) -> None:
    """Replace what MathJax 3 or 4 drew. Without MathML or TeX, only its signs are known."""
    sources = (one.get("data-latex") for one in islice(container.iter(), 5))
    tex = next(filter(None, sources), "") or "".join(map(_source, outermost(container, *MATHML)))
    if not tex:
        codes = (int(code, 16) for code in _GLYPH.findall(etree.tostring(container, encoding=str)))
        tex = "".join(filter(str.isprintable, map(chr, codes))) or text_of(container)
    make_literal(container, notation(tex, container.get("display") == "true"))


def from_picture(image: _Element) -> None:
    """Replace a picture whose `alt` is the TeX that it shows. Leave any other."""
    if not (alt := image.get("alt", "").strip()) or "..." in alt:  # LaTeX2HTML cuts it short.
        return
    has_sign = alt[0] == "$" or bool(_TEX_SIGN.search(alt))
    if not has_sign and _WORD.search(alt):
        return
    address, is_named = image.get("src", ""), bool(_NAMED.search(image.get("class", "")))
    if not is_named and _NAMED.search(address):
        is_named = has_sign or alt in re.split("[?=&]", unquote_plus(address))[1:]
    if is_named or _SURELY_TEX.search(alt):
        is_display = alt.startswith((r"\[", "$$")) or "display" in image.get("class", "")
        make_literal(image, notation(alt, is_display))


def _is_drawn_by_mathjax(element: _Element) -> bool:
    return is_blank(element.tail) and "MathJax" in element.get("class", "")


def _source(math: _Element) -> str:
    """Return the TeX that a `math` element carries, or else TeX made from its markup."""
    annotations = (one for one in math.iterfind("*/*") if name_of(one) == "annotation")
    sources = (one.text for one in annotations if one.get("encoding", "").lower().endswith("tex"))
    return next(filter(None, sources), None) or _alt_text(math) or to_tex(math)


def _alt_text(math: _Element) -> str:
    """Return a formula's `alttext`, unless that is a description in words."""
    alt = math.get("alttext", "")
    return alt if not len(math) or _TEX_SIGN.search(alt) or not _WORD.search(alt) else ""


def _is_wrapper(box: _Element) -> bool:
    """Whether an element may be a mere part of a formula, and no paragraph, cell or link."""
    if box.tag == "div":
        return "mwe-math" in box.get("class", "")
    return box.tag == "span"


def _repeats(element: _Element, tex: str) -> bool:
    """Whether an element shows the formula again, for browsers that lack MathML."""
    if (alt := element.get("alt")) and notation(alt, False) == notation(tex, False):
        return True
    return element.get("aria-hidden") == "true" or "katex-html" in element.get("class", "")


def _is_whole(tex: str) -> bool:
    """Whether what stands between two delimiters is one formula, unlike `a$ or $b` and `a}{b`."""
    depth = 0
    for sign in re.findall(r"\\.|[{}$]", tex):
        depth += (sign == "{") - (sign == "}")
        if depth < 0 or (sign == "$" and not depth):
            return False
    return True
