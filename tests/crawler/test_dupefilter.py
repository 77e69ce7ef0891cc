import numpy as np
import pytest
from scrapy import Request
from scrapy.utils.test import get_crawler

from crawler.dupefilter import StableBloomDupeFilter, StableBloomFilter
from crawler.errors import UserError
from web import article

SETTINGS = """
DUPEFILTER_CLASS = "crawler.dupefilter.StableBloomDupeFilter"
TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = HTTPPROXY_ENABLED = False
"""
SPIDER = """
import scrapy

class Plain(scrapy.Spider):
    name = "plain"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield from response.follow_all(css="a")
"""


def dupefilter(**settings):
    return StableBloomDupeFilter.from_crawler(get_crawler(settings_dict=settings))


@pytest.mark.parametrize("error", [0.1, 0.01])
def test_false_positives_settle_below_the_rate(error):
    seen = StableBloomFilter(np.zeros(5000, np.uint8), error)
    wrong = [seen.add(b"%d" % n) for n in range(20_000)][5000:]
    assert error / 2 < sum(wrong) / len(wrong) < error * 1.3


def test_recent_keys_are_remembered_and_old_ones_forgotten():
    seen = StableBloomFilter(np.zeros(50_000, np.uint8), 1e-6)
    for n in range(5000):
        seen.add(b"%d" % n)
    assert all(seen.add(b"%d" % n) for n in range(3800, 5000))
    assert not any(seen.add(b"%d" % n) for n in range(100))


def test_a_job_directory_keeps_the_cells(tmp_path):
    settings = {"JOBDIR": str(tmp_path), "DUSTCRAWL_BLOOM_MEGABYTES": 1}
    request = Request("http://a.example/")
    assert [dupefilter(**settings).request_seen(request) for _ in range(2)] == [False, True]


@pytest.mark.parametrize(
    "setting", [{"DUSTCRAWL_BLOOM_ERROR": 0}, {"DUSTCRAWL_BLOOM_MEGABYTES": 0}]
)
def test_impossible_settings(setting):
    with pytest.raises(UserError, match="the Bloom filter needs"):
        dupefilter(**setting)


def test_a_plain_spider_fetches_each_page_once(serve, product):
    site = serve({f"/{n}": article(n, [f"/{m % 30}" for m in range(n, n + 5)]) for n in range(30)})
    product.write("plain.py", SPIDER)
    product.write("own_settings.py", SETTINGS)
    product.env["SCRAPY_SETTINGS_MODULE"] = "own_settings"
    log = product.run("runspider", "plain.py", url=f"{site.origin}/0").stderr
    assert sorted(site.fetched) == sorted(site.app)
    assert "'dupefilter/filtered': 121" in log
