"""A page that is sent as Markdown, rendered so that it can be read like one in HTML."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any

from lxml import etree
from lxml.html.defs import tags as html_tags

from crawler.responses.typeset import DOLLARS
from fingerprints import Document
from fingerprints.blocks import DATA_PLACE, Block, Kind, Zone
from fingerprints.reading.markup import parse_html
from fingerprints.reading.text import clean

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

MARKDOWN = "text/markdown"
CONTENT = "body"
"""The selector of a rendered page's main text. It has no menus to leave out."""

_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t\r]*\n(?=[\w-]+ ?[:=])(.*?)\n\1[ \t\r]*(?:\n|\Z)", re.S
)
_SETTING = re.compile(r"""(?m)^([\w-]+) ?[:=][ \t]*+(?:[>|]-?\s++)?(["']?)(.*\S)""")
_METAS = {"lang": "language", "lastmod": "modified", "authors": "author"}
_TAG = re.compile(r"</?([A-Za-z][\w-]*)")
_SWALLOWING = ("script", "style", "title", "textarea", "iframe", "select", "noscript", "svg")
"""Tags that would hide the rest of the page if they were not closed."""
_FORMULA = re.compile(rf"\$\$(?:[^$`\\]|\\.)++\$\$|{DOLLARS}", re.DOTALL)
_TASK = re.compile(r"(<li>(?:\n<p>)?)\[([ xX])\] ")
_ALERT = re.compile(r"(<blockquote>\n<p>)\[!([A-Za-z]+)\]\s*")


class MarkdownSource:
    def __init__(self, source: str) -> None:
        source = clean(source)
        front = _FRONT_MATTER.match(source)
        notes: dict[str, Any] = {}
        tokens = _parser().parse(source[front.end() if front else 0 :], notes)
        raw = [one.content for token in tokens for one in _raw_html(token)]
        targets = [one["href"] for one in notes.get("references", {}).values()]
        self._unshown = " ".join(" ".join([front[2] if front else "", *raw, *targets]).split())
        body = _parser().renderer.render(tokens, _parser().options, notes)
        body = _TASK.sub(lambda m: f"{m[1]}<input type=checkbox {'checked' * (m[2] != ' ')}>", body)
        body = _ALERT.sub(lambda m: f"{m[1]}<b>{m[2].title()}</b><p>", body)
        self._settings = _settings(front[2] if front else "")
        metas = (f'<meta name="{n}" content="{escape(v)}">' for n, v in self._settings.items())
        self.tree = parse_html(f"<head>{''.join(metas)}</head><body>{body.replace('</body>', '')}")
        """Raw HTML is in it as markup, less what would speak for the whole page."""
        for part in self.tree.iter("body"):
            etree.strip_elements(part, "base", "link", "meta", "script", "title", with_tail=False)

    def completed(self, document: Document) -> Document:
        """Add a title to the document of `tree`, and what else tells it from other Markdown."""
        headings = (block.text for block in document.blocks if block.kind <= Kind.HEADING)
        title = self._settings.get("title") or next(headings, "")
        unshown = [Block(self._unshown, Kind.DATA, Zone.MARGIN, DATA_PLACE)] * bool(self._unshown)
        blocks = (*document.blocks, *unshown)
        return replace(document, title=title, blocks=blocks, media_type=MARKDOWN)


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default", {"html": True})
    # A `javascript:` link would stay in the text. The Markdown writer keeps only its words.
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    parser.inline.ruler.before("escape", "formula", _formula)
    return parser


def _formula(state: StateInline, silent: bool) -> bool:
    """Read TeX between dollar signs, in which Markdown's own signs mean nothing."""
    if not (match := _FORMULA.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        display = "block" if match[0].startswith("$$") else "inline"
        tex = escape(match[0])
        state.push(
            "html_inline", "", 0
        ).content = f'<math display={display} alttext="{tex}"></math>'
    state.pos = match.end()
    return True


def _raw_html(token: Token) -> list[Token]:
    """Return the raw HTML of a block, after making text of what only looks like it: `Vec<T>`."""
    if token.type == "html_block":
        return [token]
    raw = [one for one in token.children or () if one.type == "html_inline"]
    written = {one.content.lower() for one in raw}
    for one in raw:
        if (tag := _TAG.match(one.content)) and not one.content.endswith(("/>", "</math>")):
            name = tag[1].lower()
            is_closed = f"</{name}>" in written
            is_markup = is_closed or (tag[1] in html_tags and name not in _SWALLOWING)
            one.type = "html_inline" if is_markup else "text"
    return raw


def _settings(front_matter: str) -> dict[str, str]:
    """Return the settings of one line in YAML or TOML, by the names of their meta tags."""
    return {
        _METAS.get(name.lower(), name.lower()): (
            re.sub(r"""[]["']""", "", value) if value[0] == "[" else value.removesuffix(quote)
        )
        for name, quote, value in _SETTING.findall(front_matter)
    }
