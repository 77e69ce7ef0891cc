"""Presentation MathML as TeX, for formulas that do not carry their source."""

from __future__ import annotations

import re

from lxml.etree import _Element

from fingerprints.reading.elements import text_of

MAX_DEPTH = 60
"""Levels of elements. What lies deeper is written as plain text."""

_LAYOUTS = {
    "mfrac": r"\frac{{{0}}}{{{1}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
    "munder": r"\underset{{{1}}}{{{0}}}",
}
_SCRIPTS = {"msub": "_", "msup": "^", "msubsup": "_^", "munderover": "_^"}
_LIMITS = {"munder": "_", "mover": "^"}
_ACCENTS = {
    **dict.fromkeys("^ˆ\u0302", "hat"),
    **dict.fromkeys("~˜\u0303", "tilde"),
    **dict.fromkeys("¯‾―ˉ\u0304", "overline"),
    **dict.fromkeys("→\u20d7", "vec"),
    **dict.fromkeys("˙\u0307", "dot"),
    **dict.fromkeys("¨\u0308", "ddot"),
}
_FONTS = {"bold": "mathbf", "double-struck": "mathbb", "script": "mathcal", "fraktur": "mathfrak"}
_OPERATORS = {"∑": r"\sum ", "∏": r"\prod ", "∫": r"\int ", "∮": r"\oint "}
_FUNCTION = re.compile(r"(arc)?(sin|cos|tan)|(sin|cos|tan)h|cot|sec|csc|log|ln|exp|lim|max|min|det")
_SIGNS = str.maketrans(
    {sign: f"\\{sign}" for sign in "{}$%#&_"}
    | {"\\": r"\backslash ", "−": "-", **_OPERATORS}
    | dict.fromkeys("\u2061\u2062\u2063\u2064", "")  # invisible operators
)
_UNSHOWN = ("annotation", "annotation-xml", "mphantom")


def name_of(element: _Element) -> str:
    """Return an element's tag without a prefix such as `mml:`."""
    return element.tag.rpartition(":")[2]


def to_tex(element: _Element, depth: int = 0) -> str:
    """Return TeX for an element. Letters and most signs stay in Unicode."""
    name = name_of(element)
    if name in _UNSHOWN:
        return ""
    if not len(element) or depth > MAX_DEPTH or name in ("mi", "mn", "mo", "mtext", "ms"):
        return _token(name, text_of(element), element.get("mathvariant", ""))
    parts = [to_tex(child, depth + 1) for child in element]
    if name == "mover" and (accent := _ACCENTS.get(text_of(element[-1]))) and len(parts) == 2:
        return rf"\{accent}{{{parts[0]}}}"
    has_limits = parts[0] in (*_OPERATORS.values(), r"\lim ", r"\max ", r"\min ")
    signs = _SCRIPTS.get(name) or (_LIMITS.get(name, "") if has_limits else "")
    if signs and len(parts) == len(signs) + 1:
        base = _grouped(parts[0]) if len(element[0]) or not parts[0] else parts[0].strip()
        return base + "".join(s + _grouped(p) for s, p in zip(signs, parts[1:], strict=True))
    if name == "mfrac" and re.fullmatch(r"0[a-z]*", element.get("linethickness", "")):
        return "{" + r" \atop ".join(parts) + "}"
    if name in _LAYOUTS and len(parts) == 2:
        return _LAYOUTS[name].format(*parts)
    if name == "mmultiscripts":
        return _multiscripts(element, parts)
    return _row(element, parts)


def _row(element: _Element, parts: list[str]) -> str:
    """Join the parts of an element that takes any number of them."""
    match name_of(element):
        case "msqrt":
            return rf"\sqrt{{{''.join(parts)}}}"
        case "mtable":
            return r"\begin{matrix}" + r" \\ ".join(parts) + r"\end{matrix}"
        case "mtr" | "mlabeledtr":
            return " & ".join(parts)
        case "mfenced":
            inner = element.get("separators", ",").strip()[:1].join(parts)
            fences = element.get("open", "("), element.get("close", ")")
            return inner.join(fence.translate(_SIGNS) for fence in fences)
    between = [element.text, *(child.tail for child in element)]
    loose = [(text or "").strip().translate(_SIGNS) for text in between]
    return "".join(text + part for text, part in zip(loose, [*parts, ""], strict=True))


def _multiscripts(element: _Element, parts: list[str]) -> str:
    names = [*map(name_of, element), "mprescripts"]
    split = names.index("mprescripts")
    after, before = (
        "".join("_^"[n % 2] + _grouped(part) for n, part in enumerate(scripts) if part)
        for scripts in (parts[1:split], parts[split + 1 :])
    )
    return f"{'{}' * bool(before)}{before}{_grouped(parts[0])}{after}"


def _token(name: str, text: str, variant: str) -> str:
    if name == "mspace" or (name == "mtext" and not text):
        return r"\,"
    if _FUNCTION.fullmatch(text):
        return f"\\{text} "
    tex = text.translate(_SIGNS)
    if name in ("mtext", "ms"):
        return rf"\text{{{tex}}}"
    font = _FONTS.get(variant) or ("mathrm" if len(text) > 1 and text.isalpha() else "")
    return f"\\{font}{{{tex}}}" if font else tex


def _grouped(tex: str) -> str:
    return tex if len(tex) == 1 else f"{{{tex.strip()}}}"
