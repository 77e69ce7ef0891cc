"""The spider for one topic."""

from __future__ import annotations

from dataclasses import replace

from scrapy import Request, signals

from crawler.engine.events import Page
from crawler.engine.job import Job
from crawler.errors import UserError
from crawler.options import DEFAULT_RELEVANCE, Options
from crawler.responses.failures import in_words
from crawler.responses.page import Reading, read_page
from crawler.responses.responses import received
from crawler.runtime.extension import Extension
from crawler.spiders.site import SiteSpider
from crawler.topic.admission import Limits
from crawler.topic.encoder import encoder_for
from crawler.topic.examples import read_examples
from crawler.topic.focus import TopicFocus
from crawler.topic.profile import Profile
from fingerprints import Document
from fingerprints.phrases import keywords

OPEN_WEB_SHARE = 0.2
"""One host's share of the budget, when any host may be crawled. Less spreads the crawl wider."""
ASSUMED_BUDGET = 10_000
"""What a host's share is taken from when CLOSESPIDER_PAGECOUNT sets no budget."""


class TopicSpider(SiteSpider):
    """Crawls towards a topic, given in words or by examples, and keeps only its pages."""

    name = "topic"
    arguments = (*SiteSpider.arguments, "topic", "examples", "avoid")

    def _make_job(self, given: dict[str, str]) -> Job:
        topic, examples, avoid = (given[name] for name in ("topic", "examples", "avoid"))
        if not keywords(topic) and not examples.strip():
            raise UserError('give -a topic="a few words" or -a examples=URL_OR_FILE, or both')
        job, options = super()._make_job(given), Options.from_settings(self.settings)
        listed = getattr(self, "examples", None)  # In a list, a file's name may have spaces.
        places = listed if isinstance(listed, list | tuple) else examples
        self._example_urls, self._examples = read_examples(places)
        share = options.host_share or (OPEN_WEB_SHARE if "*" in job.scope.hosts else 1)
        budget = self.settings.getint("CLOSESPIDER_PAGECOUNT") or ASSUMED_BUDGET
        host_pages = max(1, int(share * budget)) if share < 1 else None
        least = DEFAULT_RELEVANCE if options.relevance is None else options.relevance
        profile = Profile(topic, avoid, encoder_for(options.embeddings))
        limits, name = Limits(least, options.tunnel, host_pages), topic.strip() or examples
        self._focus = TopicFocus(profile, limits, name, job.scope.has_site)
        self.crawler.signals.connect(self._learn_examples, signals.spider_opened)
        return replace(job, focus=self._focus, aim="\n".join([topic, examples, avoid]))

    async def _learn_examples(self) -> None:
        """Fetch and learn the examples, before any page has to be rated."""
        try:
            fetched = [await self._fetch_example(url) for url in self._example_urls]
        except UserError as error:
            Extension.of(self.crawler).batches.stop(str(error))
            return
        for number, document in enumerate([*self._examples, *fetched]):
            self._focus.learn(f"example {number}", document, is_on=True)

    async def _fetch_example(self, url: str) -> Document:
        try:
            response = await self.crawler.engine.download_async(Request(url))
        except Exception as error:
            raise UserError(f"cannot fetch the example {url}: {in_words(error)}") from None
        if response.status != 200:
            raise UserError(f"cannot fetch the example {url}: HTTP {response.status}")
        page = read_page(received(response), response.url, how=Reading(documents=True))
        if not (isinstance(page, Page) and len(page.document.terms)):
            raise UserError(f"the example {url} has no text")
        return page.document
