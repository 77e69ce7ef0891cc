"""From a response to what the engine needs of it, in one parse."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

from lxml import etree

from crawler.engine.events import NoPage, Page, Redirect
from crawler.engine.fields import digest_of
from crawler.engine.frontier.links import target
from crawler.engine.url import Links
from crawler.engine.walls.looks import NOTICE
from crawler.responses import assets, details, spelled
from crawler.responses.answers import page_headers
from crawler.responses.directives import directives
from crawler.responses.headers import header
from crawler.responses.hrefs import in_headers, in_page, stub_target, with_guesses
from crawler.responses.markdown_source import CONTENT, MARKDOWN, MarkdownSource
from crawler.responses.media_types import HTML_TYPES, is_readable
from crawler.responses.metadata import Metadata
from crawler.responses.received import Received
from dust.rules.hints import no_vary_search_rules
from dust.url import resolve, site_of, split
from fingerprints import Document
from fingerprints.blocks import Kind
from fingerprints.document import TEXT
from fingerprints.reading.extraction import leave_out
from fingerprints.reading.markup import parse_html
from fingerprints.reading.pdf import PDF
from fingerprints.reading.shells import has_script, is_sparse
from fingerprints.reading.word import WORD

MAX_LINKS = 100_000
"""Distinct links of one page. A sitemap may list half as many."""
MAX_TAGS = 1_000_000
"""Opening and closing tags of one page, counted before it is parsed."""
MAX_MARKDOWN = 4 * 2**20
"""Bytes. A larger file is read as plain text, since rendering takes seconds for each megabyte."""
STUB = 200
"""Characters of text from which a page that sends its visitor on has something to say itself."""

_MARKDOWN_FILE = re.compile(r"(?i)(\.md|\.markdown|/llms(-full)?\.txt)(\?|$)")


@dataclass(frozen=True)
class Reading:
    """How a crawl reads its pages."""

    documents: bool = False
    nofollow: bool = False
    fields: Collection[str] = ()
    agent: str = ""
    """The product token by which robots directives may address the crawler."""
    observe: Callable[[etree._Element], Any] | None = None
    """Called with the tree before its text is taken. Its result is the page's `context`."""
    assets: bool = False
    is_logged_in: bool = False
    follows_stubs: bool = True
    """Whether a page that only sends its visitor on is read as a redirect."""
    remove: str | None = None
    """CSS for what is left out of an HTML page's text. Its links are still followed."""


PLAIN = Reading()


def read_page(
    response: Received, url: str, selector: str | None = None, how: Reading = PLAIN
) -> Page | NoPage | Redirect:
    """Return a response's page, or why it has none. `selector` is CSS for the main text."""
    kind, site, language = response.kind, site_of(url), header(response, "Content-Language")
    context, is_scripted, may_grow = None, False, False
    needed: tuple[str, ...] = ()
    if kind in HTML_TYPES or (how.documents and _is_markdown(response, url)):
        if len(response.body) > MAX_TAGS and response.text.count("<") > MAX_TAGS:
            return NoPage.refused(url, response.status, f"more than {MAX_TAGS:,} tags")
        source = None if kind in HTML_TYPES else MarkdownSource(response.text)
        tree, selector = (source.tree, CONTENT) if source else (parse_html(response.text), selector)
        found = in_page(tree, response, how.nofollow, how.is_logged_in)
        links, base = found.links, resolve(found.links.base, response.url) or response.url
        if len(links.hrefs) + len(links.guesses) > MAX_LINKS:
            return NoPage.refused(url, response.status, f"more than {MAX_LINKS:,} links")
        if kind == TEXT:  # It may be a source file, whose links hold only where it is published.
            links = with_guesses(in_headers(response).links, links.hrefs, how.is_logged_in)
        is_scripted = has_script(tree)
        metadata = Metadata(tree, language, [response.url, found.canonical or url])
        needed = assets.in_page(tree, base) if how.assets else ()
        may_grow = is_scripted and spelled.has_growing_list(tree)
        sent_to = stub_target(tree, found, response.url, base) if how.follows_stubs else None
        context = how.observe(tree) if how.observe else None
        large = details.of_page(tree, response, base, how.fields)
        if how.remove and not source:
            leave_out(tree, how.remove)
        if "markdown" in how.fields:
            large["markdown"] = details.markdown_of(tree, base, selector)
        document = Document.from_tree(tree, url=url, site=site, selector=selector)
        document = source.completed(document) if source else document
        if sent_to and _says_nothing(document):
            return Redirect(url, response.status, target=sent_to)
    elif is_readable(kind, how.documents):
        found, metadata = in_headers(response), Metadata(None, language, [url])
        if kind in (PDF, WORD):
            document = Document.from_file(response.body, media_type=kind, url=url, site=site)
        else:
            document = Document.from_text(response.text, url=url, site=site)
        in_file = dict.fromkeys(
            filter(None, (resolve(href, response.url) for href in document.hrefs[:MAX_LINKS]))
        )
        links = Links("", (*found.links.hrefs, *in_file))
        large = details.of_file(document, links.hrefs, how.fields)
    else:
        return NoPage.refused(
            url, response.status, f"no page: {header(response, 'Content-Type') or 'no type'}"
        )
    told = directives(response, metadata.tags, how.agent)
    links = Links() if how.nofollow and "nofollow" in told else links
    if document.unreadable:
        return NoPage.refused(url, response.status, document.unreadable)
    if response.url != url and (reached := target(response.url)) and reached[0] != url:
        base = resolve(links.base, reached[0]) or ""
        links = links._replace(base=base, hrefs=(*links.hrefs, reached[0]))
    varies = header(response, "No-Vary-Search")
    original = target(found.canonical) if found.canonical else None
    document = replace(document, canonical=original and original[0])
    # A shell stays the same while its content changes, so its validators say nothing.
    validators = [
        None if document.shell else header(response, n) for n in ("ETag", "Last-Modified")
    ]
    return Page(
        url,
        response.status,
        document=document,
        links=links,
        labels=found.labels,
        translations=found.translations,
        size=len(response.body),
        canonical=original[0] if original else None,
        etag=validators[0],
        modified=validators[1],
        hints=no_vary_search_rules(varies, split(url)) if varies else (),
        context=context,
        assets=needed,
        details={
            "description": metadata.description,
            "language": metadata.language,
            "author": metadata.author,
            "published": metadata.published(document),
            "modified": metadata.modified,
            "canonical": original[0] if original else None,
            "content_type": kind,
            "digest": digest_of(document),
            "noindex": "noindex" in told,
            "headers": page_headers(response),
            **large,
        },
        fetched=time.time(),
        is_scripted=is_scripted,
        may_grow=may_grow,
        is_sparse=is_scripted and len(document.text) < NOTICE and is_sparse(tree, document.blocks),
    )


def _is_markdown(response: Received, url: str) -> bool:
    is_named = response.kind == TEXT and bool(_MARKDOWN_FILE.search(url))
    return (is_named or response.kind == MARKDOWN) and len(response.body) <= MAX_MARKDOWN


def _says_nothing(document: Document) -> bool:
    return len(document.text) < STUB and all(b.kind is not Kind.PICTURE for b in document.blocks)
