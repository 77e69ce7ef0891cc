"""What a crawl changes for its whole process: no code of others, and only what it needs."""

import json
import subprocess
import sys

import pytest

from product import FAST, titles
from web import article

SIDE_BY_SIDE = """
import json
import sys

import scrapy
import scrapy.core.downloader.handlers.http11
from scrapy.crawler import AsyncCrawlerProcess

url, settings = sys.argv[1], json.loads(sys.argv[2])


class Other(scrapy.Spider):
    name = "other"
    custom_settings = {"ADDONS": {"crawler.Addon": None}}

    async def start(self):
        await ours
        yield scrapy.Request(f"{url}other?")

    def parse(self, response):
        pass


def patched():
    '''The attributes of others' modules, and of their classes, that hold code of ours.'''
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in {"twisted", "scrapy", *sys.stdlib_module_names}:
            classes = [value for value in vars(module).values() if type(value) is type]
            for owner in (module, *classes):
                for key, value in list(vars(owner).items()):
                    origin = callable(value) and getattr(value, "__module__", None)
                    if str(origin).partition(".")[0] in ("crawler", "dust", "fingerprints"):
                        yield f"{name} {key}"


process = AsyncCrawlerProcess(settings)
ours = process.crawl("site", url=url)
process.crawl(Other)
process.start()
print(json.dumps(list(patched())))
"""
WITHOUT_FILTER = """
import crawler.runtime.compat

crawler.runtime.compat.log_user_errors_plainly = lambda: None
"""
NOISY = """
import logging

from crawler.runtime import compat

compat.log_user_errors_plainly()
logging.getLogger("twisted").error("theirs", exc_info=ValueError("their fault"))
"""
ADDON = 'ADDONS = {"crawler.Addon": 100}\nREMOTE_CONTROL_ENABLED = TELNETCONSOLE_ENABLED = False\n'


def python(product, *args):
    options = {"cwd": product.folder, "env": product.env, "text": True, "timeout": 120}
    return subprocess.run([sys.executable, *args], capture_output=True, check=True, **options)


def test_another_spider_in_the_process_has_scrapy_and_twisted_as_they_are(product, serve):
    site = serve({"/": article("home", ["/ours?"]), "/ours?": article("ours")})
    settings = FAST | {"ADDONS": {"crawler.Addon": 100}, "LOG_LEVEL": "WARNING"}
    settings |= {"REMOTE_CONTROL_ENABLED": False, "TELNETCONSOLE_ENABLED": False}
    done = python(product, product.write("both.py", SIDE_BY_SIDE), site.url, json.dumps(settings))
    assert json.loads(done.stdout) == []
    # Twisted drops the question mark, which is why our crawls have a download handler.
    assert "/ours?" in site.fetched and site.fetched[-1] == "/other", done.stderr


def test_scrapys_resolver_would_not_reach_a_host_with_only_an_ipv6_address(product, serve):
    try:
        site = serve({"/": article("home")}, "::1")
    except OSError:
        pytest.skip("this machine has no IPv6 on loopback")
    stock = "scrapy.resolver.CachingThreadedResolver"
    assert product.crawl(site.url, status=1, TWISTED_DNS_RESOLVER=stock) == [] and not site.log
    assert titles(product.crawl(site.url)) == ["home"]


@pytest.mark.parametrize("is_filtered", [True, False])
def test_without_the_log_filter_a_wrong_argument_would_give_a_traceback(product, is_filtered):
    product.write("theirs.py", ADDON + ("" if is_filtered else WITHOUT_FILTER))
    product.env["SCRAPY_SETTINGS_MODULE"] = "theirs"
    log = product.attempt("crawl", "site", "-L", "WARNING", colour="red").stderr
    assert "has no argument colour" in log and ("Traceback" not in log) == is_filtered


def test_the_log_filter_leaves_other_errors_alone(product):
    assert python(product, "-c", NOISY).stderr == "theirs\nValueError: their fault\n"
