"""The peers' spider: Scrapy's CrawlSpider, keeping every HTML page with its text."""

from urllib.parse import urlsplit

from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


class PeerSpider(CrawlSpider):
    name = "peer"
    rules = (Rule(LinkExtractor(), "parse_start_url", follow=True, process_request="opt_in"),)

    def __init__(self, url, **kwargs):
        super().__init__(**kwargs)
        self.start_urls = url.split()
        self.allowed_domains = [urlsplit(one).hostname for one in self.start_urls]

    def opt_in(self, request, response):
        request.meta["avoid_dup_content"] = True  # MaybeDont looks at no other request.
        return request

    def parse_start_url(self, response, **kwargs):
        if isinstance(response, HtmlResponse):
            text = response.xpath("//body//text()[not(parent::script or parent::style)]").getall()
            title = response.css("title::text").get("")
            yield {"url": response.url, "title": title, "text": " ".join(text)}
