"""The usual item of a page, and a spider's own items as they are compared and stored."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import Any

from itemadapter import ItemAdapter, is_item
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.serialize import ScrapyJSONEncoder

from crawler.engine.events import Page, usual_item
from crawler.extension import Extension
from crawler.reading.page import read_page
from crawler.scheduler import scheduler_of


class _Encoder(ScrapyJSONEncoder):
    def default(self, o: Any) -> Any:
        try:
            return sorted(o, key=str) if isinstance(o, set) else super().default(o)
        except TypeError:
            return repr(o)


def item_of(crawler: Crawler, response: Response) -> list[dict[str, Any]]:
    """Outside a crawl, as in `scrapy parse`, the page has not been read yet."""
    fetch = crawler.get_extension(Extension) and scheduler_of(crawler).fetch_of(response.request)
    page = fetch.page if fetch else read_page(response, response.url, documents=True)
    return [usual_item(page.document)] if isinstance(page, Page) else []


def with_items(page: Page, items: Sequence[Any], url: str, ignored: Container[str]) -> Page:
    """Every field counts for the verdict, less the page's URL and its main text."""
    usual = usual_item(page.document)
    if len(items) == 1 and type(items[0]) is dict and items[0] == usual:
        return page
    encode = _Encoder(ensure_ascii=False, skipkeys=True).encode
    plain = [ItemAdapter(item).asdict() if is_item(item) else {"item": item} for item in items]
    fields: dict[str, list[str]] = defaultdict(list)
    for name, value in (pair for item in plain for pair in item.items()):
        if not (value is usual["text"] or name in ignored or "*" in ignored):
            fields[str(name)].append(encode(value).replace(url, "").replace(page.url, ""))
    compared = tuple((name, " ".join(sorted(fields[name]))) for name in sorted(fields))
    stored = json.dumps(json.loads(encode(plain)))
    return replace(page, document=page.document.with_fields(compared), items=stored)
