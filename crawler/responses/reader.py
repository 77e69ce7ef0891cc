"""All that is read from one response. It needs nothing but its arguments, and so runs anywhere."""

from __future__ import annotations

from dataclasses import replace

from crawler.engine.events import Answer
from crawler.engine.url import Entry
from crawler.responses import assets
from crawler.responses.answers import other_answer
from crawler.responses.page import Reading, read_page
from crawler.responses.received import Received


def read_answer(
    response: Received, entry: Entry, redirects: bool, selector: str | None, how: Reading
) -> Answer:
    answer = other_answer(response, entry, redirects) or read_page(
        response, entry.url, selector, how
    )
    if how.assets and response.status == 200 and response.kind == "text/css":
        return replace(answer, assets=assets.in_style_sheet(response.body, response.url))
    return answer
