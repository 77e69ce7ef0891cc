"""The spider for one topic."""

from __future__ import annotations

from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any

from scrapy import Request
from scrapy.http import Response

from crawler.errors import UserError
from crawler.fetching.failures import in_words
from crawler.fetching.reading import read_page
from crawler.messages import Answer, Plan, Visit
from crawler.options import Options
from crawler.relay import Relay
from crawler.spiders.site import SiteSpider
from crawler.topic.examples import read_examples
from crawler.topic.focus import Limits, TopicFocus
from crawler.topic.link_texts import read_link_texts
from crawler.topic.meaning import Meaning, load_model
from crawler.topic.phrases import keywords
from crawler.topic.profile import Profile
from fingerprints import Document

OPEN_WEB_SHARE = 0.2
"""Of the budget, for one host, when any host may be crawled. Less spreads the crawl more widely."""
ASSUMED_BUDGET = 10_000
"""What a host's share is taken from when CLOSESPIDER_PAGECOUNT sets no budget."""


class TopicSpider(SiteSpider):
    """Arguments: those of `site`, and topic, examples (URLs, files or folders) and avoid."""

    name = "topic"
    arguments = (*SiteSpider.arguments, "topic", "examples", "avoid")

    def _plan(self, given: dict[str, str]) -> Plan:
        topic, examples, avoid = (given.get(name, "") for name in ("topic", "examples", "avoid"))
        if not keywords(topic) and not examples.strip():
            raise UserError('give -a topic="a few words" or -a examples=URL_OR_FILE, or both')
        plan, options = super()._plan(given), Options.from_settings(self.settings)
        self._example_urls, self._examples = read_examples(examples)
        share = options.host_share or (OPEN_WEB_SHARE if "*" in plan.scope.hosts else 1)
        budget = self.settings.getint("CLOSESPIDER_PAGECOUNT") or ASSUMED_BUDGET
        host_pages = max(1, int(share * budget)) if share < 1 else None
        limits = Limits(options.relevance, options.tunnel, host_pages)
        meaning = Meaning(load_model(options.embeddings), topic) if options.embeddings else None
        self._focus = TopicFocus(Profile(topic, avoid), limits, meaning)
        return replace(plan, focus=self._focus, aim="\n".join([topic, examples, avoid]))

    async def start(self) -> AsyncIterator[Request]:
        """The examples come first, since no page can be rated without them."""
        try:
            fetched = [await self._fetch_example(url) for url in self._example_urls]
        except UserError as error:
            Relay.of(self.crawler).stop(str(error))
            return
        self._focus.learn_from([*self._examples, *fetched])
        async for request in super().start():
            yield request

    async def _fetch_example(self, url: str) -> Document:
        try:
            response = await self.crawler.engine.download_async(Request(url))
        except Exception as error:
            raise UserError(f"cannot fetch the example {url}: {in_words(error)}") from None
        if response.status != 200:
            raise UserError(f"cannot fetch the example {url}: HTTP {response.status}")
        page = read_page(response, response.url, documents=True)
        if not (isinstance(page, Visit) and len(page.document.terms)):
            raise UserError(f"the example {url} has no text")
        return page.document

    def _read_page(self, response: Response, url: str, **more: Any) -> Answer:
        return super()._read_page(
            response, url, observe=lambda tree, _: read_link_texts(tree), **more
        )
