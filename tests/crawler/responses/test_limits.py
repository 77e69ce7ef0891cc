import gzip
import io
import resource
import socket
import subprocess
import zipfile

import pytest

from crawler.responses import page, sitemaps
from product import FAST, read_jsonl, titles
from web import Reply, article, html, plain, redirect

RESOLVER = '''
"""Answers from a table, and a download handler that connects to nothing."""
from scrapy.http import HtmlResponse
from scrapy.resolver import CachingThreadedResolver
from twisted.internet.defer import succeed

LINKS = ["http://inside.example/", "http://127.0.0.1/", "http://[::ffff:7f00:1]/",
         "http://2130706433:81/", "/moved", "http://other.example/"]


class Resolver(CachingThreadedResolver):
    def getHostByName(self, name, timeout=()):
        return succeed("127.0.0.9" if name.startswith("inside") else "192.0.0.9")


class Handler:
    lazy = False

    async def download_request(self, request):
        print(request.url)
        if request.url.endswith("/moved"):
            return HtmlResponse(request.url, status=302, headers={"Location": "//inside2.example/"})
        links = "".join(f'<a href="{link}">link</a>' for link in LINKS)
        return HtmlResponse(request.url, body=f"<h1>{request.url}</h1>{links}".encode())

    async def close(self):
        pass
'''


def word_bomb():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(250_000_000))
    return packed.getvalue()


def test_past_a_limit_a_page_is_refused_and_the_crawl_goes_on(product, serve):
    bomb = gzip.compress(bytes(2 * sitemaps.MAX_BYTES), 1)
    hostile = {
        "/announced": Reply("x", headers={"Content-Length": 10**10}),
        "/packed": Reply(bomb, headers={"Content-Encoding": "gzip"}),
        "/bomb.docx": Reply(word_bomb(), headers={"Content-Type": "application/octet-stream"}),
        "/broken.pdf": Reply(b"%PDF-1.7 no more", headers={"Content-Type": "application/pdf"}),
        "/nested": html("nested", "<div>" * 100_000),
        "/links": html("links", "", (f"/{n}" for n in range(page.MAX_LINKS + 1))),
        f"/{'long' * 3000}": article("long"),
    }
    site = serve(
        {
            "/": article("home", [*hostile, "/fine", "/hop"]),
            "/fine": article("fine"),
            "/hop": redirect("/fine"),
            "/robots.txt": plain("Sitemap: /map.xml.gz"),
            "/map.xml.gz": Reply(bomb, headers={"Content-Type": "application/gzip"}),
            **hostile,
        }
    )

    def capped():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    command = product.command("crawl", "site", "-o", "-:jsonl", url=site.url, **FAST)
    done = subprocess.run(
        command,
        env=product.env,
        cwd=product.folder,
        capture_output=True,
        text=True,
        preexec_fn=capped,
    )
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    assert titles(read_jsonl(done.stdout)) == ["fine", "home"]
    refused = {
        row["url"].removeprefix(site.origin)
        for row in product.rows("duplicates", "--state", "refused")
    }
    assert refused == {*hostile, "/map.xml.gz"}


def test_a_page_that_never_comes_times_out(product, serve):

    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/"
        site = serve({"/": article("home", [url])})
        options = {"DOWNLOAD_TIMEOUT": 2, "RETRY_TIMES": 0, "ROBOTSTXT_OBEY": False}
        assert titles(product.crawl(site.url, **options)) == ["home"]
    assert "no answer in time (DOWNLOAD_TIMEOUT) (1)" in product.last.stderr


@pytest.mark.parametrize(("allowed", "hosts"), [(0, 2), (1, 7)])
def test_a_public_crawl_stays_out_of_private_networks(product, allowed, hosts):
    product.write("fake.py", RESOLVER)
    product.crawl(
        "http://public.example/",
        hosts="*",
        TWISTED_DNS_RESOLVER="fake.Resolver",
        DOWNLOAD_HANDLERS='{"http": "fake.Handler"}',
        DUSTCRAWL_ALLOW_PRIVATE=allowed,
    )
    asked = {url.split("/")[2] for url in product.last.stdout.split()}
    assert len(asked) == hosts and {"public.example", "other.example"} <= asked
