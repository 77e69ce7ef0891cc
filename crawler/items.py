"""The usual item of a page, and a spider's own items as they are compared and stored."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from itemadapter import ItemAdapter, is_item
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.serialize import ScrapyJSONEncoder

from crawler.engine.events import Answer, Page
from crawler.engine.fields import usual_item
from crawler.options import Options
from crawler.responses.page import Reading, read_page
from crawler.responses.responses import received
from crawler.runtime.extension import Extension
from crawler.scheduler import scheduler_of


class _Encoder(ScrapyJSONEncoder):
    def default(self, o: Any) -> Any:
        try:
            return sorted(o, key=str) if isinstance(o, set) else super().default(o)
        except TypeError:
            return repr(o)


def item_of(crawler: Crawler, response: Response) -> list[dict[str, Any]]:
    """Outside a crawl, as in `scrapy parse`, the page has not been read yet."""
    extension = crawler.get_extension(Extension)
    options = extension.options if extension else Options.from_settings(crawler.settings)
    if fetch := extension and scheduler_of(crawler).fetch_of(response.request):
        page: Answer | None = fetch.page
    else:
        how = Reading(documents=True, fields=options.fields)
        page = read_page(received(response), response.url, how=how)
    return [_usual(page, options)] if isinstance(page, Page) else []


def _usual(page: Page, options: Options) -> dict[str, Any]:
    return usual_item(page.document, page.details, page.fetched, options.fields)


def with_items(page: Page, items: Sequence[Any], url: str, options: Options) -> Page:
    """Every field counts for the verdict, less the page's URL and what the usual item has."""
    usual, ignored = _usual(page, options), options.ignore_fields
    if len(items) == 1 and type(items[0]) is dict and items[0] == usual:
        return page
    encode = _Encoder(ensure_ascii=False, skipkeys=True).encode
    plain = [ItemAdapter(item).asdict() if is_item(item) else {"item": item} for item in items]
    texts = {id(usual[name]) for name in ("text", "markdown", "html", "digest") if usual.get(name)}
    fields: dict[str, list[str]] = defaultdict(list)
    for name, value in (pair for item in plain for pair in item.items()):
        is_usual = id(value) in texts or (
            name not in ("url", "title") and name in usual and value == usual[name]
        )
        if not (is_usual or name in ignored or "*" in ignored):
            fields[str(name)].append(encode(value).replace(url, "").replace(page.url, ""))
    compared = tuple((name, " ".join(sorted(fields[name]))) for name in sorted(fields))
    stored = json.dumps(json.loads(encode(plain)))
    return replace(page, document=page.document.with_fields(compared), items=stored)
