"""The thing that a page is about, among all that its JSON-LD or microdata describe."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Iterator
from html import unescape
from typing import Any

from lxml.etree import _Element

from fingerprints.document import resolved
from fingerprints.reading.attributes import rare
from fingerprints.reading.elements import text_of

Node = dict[str, Any]

PUBLISHED, MODIFIED = (
    ("datePublished", "dateCreated", "uploadDate", "datePosted"),
    ("dateModified",),
)
AUTHOR = ("author", "creator")
MAX_PROPERTIES = 2000
"""Of a page's microdata. Those of its main entity are among the first."""
LISTED = 3
"""A page that describes so many articles, and calls none its own, lists them."""

_FACTS = (*PUBLISHED, *MODIFIED, *AUTHOR)
_READ = {*_FACTS, "name", "givenName", "familyName", "url", "mainEntityOfPage"}
_NO_PARTS = {"mainEntity", "mainEntityOfPage", "isPartOf", "about", "@graph", "@id"}
"""Properties that do not make their value a mere part or source of the node that has them."""
_ARTICLE = re.compile(r"Article$|Posting$|^(Report|Recipe|Question)$")
_THREAD = re.compile("Forum")
_PAGE = re.compile(r"Page$")
_EMBEDDED = re.compile(r"^(Video|Audio|Media)Object$|Review$")
_NO_SUBJECT = re.compile(
    r"^(ImageObject|Comment|UserComments|Answer|Person|WebSite|Blog|WP\w+|SiteNavigationElement)$"
    r"|(Organization|List|ListItem|Rating)$"
)
_TRAILING_COMMA = re.compile(r",(?=\s*[]}])")
_DECODER = json.JSONDecoder(strict=False)


class Entities:
    """The nodes of a page's structured data. `urls` are the addresses that are the page's own."""

    def __init__(self, roots: Iterable[Any], urls: Collection[str]) -> None:
        self._base, self._own = next(iter(urls)), set(map(_bare, urls))
        graphs = _dicts(list(roots))
        self._tops = [node for one in graphs for node in (one, *_dicts(one.get("@graph")))]
        self._by_id: dict[str, Node] = {}
        self._parts: set[str] = set()  # the ids of what other nodes cite or contain
        self._dated: list[Node] = []
        waiting = self._tops[::-1]
        while waiting:
            node = waiting.pop()
            if len(node) > 1 and (name := self._id(node)):
                self._by_id[name] = node | self._by_id.get(name, {})
            if "datePublished" in node or "dateCreated" in node:
                self._dated.append(node)
            for key, value in node.items():
                if isinstance(value, dict | list) and key != "@graph":
                    waiting += (inner := _dicts(value))
                    if key not in _NO_PARTS and not _is(node, _PAGE):
                        self._parts.update(map(self._id, inner))
        self._parts.discard("")
        self._entity, self._page = self._main()

    def nodes(self, are_embedded: bool = False) -> list[Node]:
        """Return the main entity and the page itself, as far as they are described.

        A film or a review may be merely embedded, and is returned only if that is asked for.
        """
        described = (node for node in (self._entity, self._page) if node)
        return [node for node in described if _is(node, _EMBEDDED) is are_embedded]

    def dates(self, names: Iterable[str], are_embedded: bool = False) -> list[str]:
        """Return the values of these properties of `nodes`, unless they are those of a list."""
        values = (_texts(node.get(name)) for node in self.nodes(are_embedded) for name in names)
        return [text for texts in values if len(set(texts)) < LISTED for text in texts]

    def authors(self, are_embedded: bool = False) -> list[str]:
        """Return the names of the authors of the first of `nodes` that has any."""
        credited = (node.get(name) for node in self.nodes(are_embedded) for name in AUTHOR)
        named = (list(filter(None, map(self._name, _listed(value)))) for value in credited)
        return next(filter(None, named), [])

    def other_dates(self) -> list[str]:
        """Return when comments, sources and the like were published, if there is a main entity."""
        others = self._dated if any(_is(node, _ARTICLE) for node in self.nodes()) else []
        return [text for node in others for name in PUBLISHED for text in _texts(node.get(name))]

    def _main(self) -> tuple[Node | None, Node | None]:
        """Return the main entity, and the node that describes the page itself."""
        tops = list({self._id(one) or id(one): self._whole(one) for one in self._tops}.values())
        pages = [node for node in tops if _is(node, _PAGE)]
        named = (_listed(page.get("mainEntity")) for page in tops)
        declared = [self._whole(only[0]) for only in named if len(only) == 1]
        free = [n for n in tops if not (self._id(n) in self._parts or _is(n, _NO_SUBJECT))]
        works = [n for n in free if _is(n, _ARTICLE) or not (_is(n, _PAGE) or "@graph" in n)]
        subjects = [node for node in works if not _is(node, _EMBEDDED)]
        articles = [node for node in subjects if _is(node, _ARTICLE)]
        here = [node for node in articles if self._is_own(node) is not False]
        is_thread = any(_is(node, _THREAD) for node in articles)
        ranked = (
            filter(_has_facts, declared),
            (node for node in tops if _is(node, _ARTICLE) and self._is_own(node)),
            (n for n in tops if "mainEntityOfPage" in n and self._is_own(n) and _has_facts(n)),
            here if len(here) < LISTED or is_thread else (),
            articles if len(articles) == 1 and not any(map(self._is_own, subjects)) else (),
            # A film or a review is the subject only where nothing else is.
            (n for n in subjects or works if _has_facts(n) and not (articles or declared)),
        )
        entity = next((node for nodes in ranked for node in nodes), None)
        return entity, next(filter(_has_facts, pages), None)

    def _is_own(self, node: Node) -> bool | None:
        """Whether a node has the page's address, or None if it has none."""
        named = _listed(node.get("mainEntityOfPage")) + _listed(node.get("url"))
        hrefs = [
            one.get("@id") or one.get("url") if isinstance(one, dict) else one for one in named
        ]
        urls = {
            _bare(resolved(self._base, href)) for href in hrefs if href and isinstance(href, str)
        }
        return not urls.isdisjoint(self._own) if urls else None

    def _id(self, node: Node) -> str:
        """Return a node's id, the same whether it is written with the page's address or not."""
        name = node.get("@id")
        if not isinstance(name, str):
            return ""
        address, _, fragment = name.partition("#")
        return f"#{fragment}" if address in ("", self._base) else name

    def _whole(self, value: Any) -> Node:
        """Return all that is said of a node, which may be given by its id alone."""
        node = value if isinstance(value, dict) else {"@id": value}
        return self._by_id.get(self._id(node), {}) | node

    def _name(self, author: Any) -> str:
        node = self._whole(author)
        parts = _texts(node.get("name"))[:1] or [
            *_texts(node.get("givenName")),
            *_texts(node.get("familyName")),
        ]
        return " ".join(parts or (_texts(author) if isinstance(author, str) else ()))


def json_ld(script: str) -> Iterator[Any]:
    """Yield the objects in a script, in spite of the usual slips and of wrappers such as CDATA."""
    at, is_mended = 0, False
    while (start := script.find("{", at)) >= 0:
        try:
            value, at = _DECODER.raw_decode(script, start)
        except (ValueError, RecursionError):
            if is_mended:
                return
            script, at, is_mended = _TRAILING_COMMA.sub("", script[start:]), 0, True
        else:
            yield value


def microdata(tree: _Element) -> list[Node]:
    """Return a page's items as JSON-LD has them. Properties outside any item are the page's."""
    page: Node = {"@type": "WebPage"}
    nodes: dict[_Element, Node] = {}
    tops = [page]

    def node_of(item: _Element, is_top: bool) -> Node:
        if item not in nodes:
            nodes[item] = {"@type": item.get("itemtype", "").split()}
            tops.extend([nodes[item]] * is_top)
        return nodes[item]

    for names in rare(tree, "itemprop")[:MAX_PROPERTIES]:
        element = names.getparent()
        is_item = element.get("itemscope") is not None
        if not is_item and _READ.isdisjoint(names.split()):
            continue
        items = (one for one in element.iterancestors() if one.get("itemscope") is not None)
        item = next(items, None)
        owner = page if item is None else node_of(item, is_top=True)
        # An article that is the `blogPost` of a blog is a candidate like any other.
        value = (
            node_of(element, "blogPost" in names or item is None) if is_item else _value(element)
        )
        for name in names.split():
            if not name.startswith("@") and name != "blogPost":
                owner.setdefault(name, []).append(value)
    return tops if nodes or len(page) > 1 else []


def _value(element: _Element) -> str:
    """Return the value of a microdata property. A linked name is a name, and no address."""
    is_address = element.tag == "link" or element.get("itemprop") in ("url", "mainEntityOfPage")
    stated = (element.get(name) for name in ("content", "datetime", *["href"] * is_address))
    return next(filter(None, stated), None) or text_of(element)[:200]


def _is(node: Node, kind: re.Pattern[str]) -> bool:
    """Whether one of a node's types matches, without a prefix such as `schema:`."""
    for name in _listed(node.get("@type")):
        if isinstance(name, str) and kind.search(name.rpartition("/")[2].rpartition(":")[2]):
            return True
    return False


def _has_facts(node: Node) -> bool:
    return any(map(node.get, _FACTS))


def _listed(value: Any) -> list[Any]:
    """Return a property's values, of which it may have none, one or a list."""
    if isinstance(value, dict) and "@list" in value:
        value = value["@list"]
    if not isinstance(value, list):
        return [] if value is None else [value]
    return [one for one in value if one is not None]


def _dicts(value: Any) -> list[Node]:
    return [one for one in _listed(value) if isinstance(one, dict)]


def _texts(value: Any) -> list[str]:
    values = (one.get("@value") if isinstance(one, dict) else one for one in _listed(value))
    texts = (str(one) for one in values if type(one) in (str, int))
    return [plain for text in texts if (plain := " ".join(unescape(text[:1000]).split()))]


def _bare(url: str) -> str:
    """Return an address without what sites write in several ways."""
    return re.sub(r"^https?://(www\.)?|/?(#.*)?$", "", url)
