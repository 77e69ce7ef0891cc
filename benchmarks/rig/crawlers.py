"""Run dustcrawl or a peer from a cold start, all with the same concurrency and no delay."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from benchmarks.rig.timing import Usage, usage_of
from dust.audit import DEFAULT_RISK
from tests.product import FAST, ROOT, scrapy_command

STOCK, OURS, CRAWLEE = "stock Scrapy", "dustcrawl", "Crawlee with trafilatura"
PEERS = {
    STOCK: {},
    "MaybeDont": {
        "AVOID_DUP_CONTENT_ENABLED": True,
        "DOWNLOADER_MIDDLEWARES": '{"maybedont.scrapy_middleware.AvoidDupContentMiddleware": 200}',
    },
    "duplicate-url-discarder": {"ADDONS": '{"duplicate_url_discarder.Addon": 600}'},
}
COMMON = FAST | {
    "DUSTCRAWL_RISK": DEFAULT_RISK,
    "ROBOTSTXT_OBEY": True,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "LOG_ENABLED": False,
}
OUR_PROJECT = {"SCRAPY_SETTINGS_MODULE": "crawler.settings", "PYTHONPATH": str(ROOT)}


class Run(NamedTuple):
    output: Path
    pages: int
    usage: Usage


def crawl(crawler, folder, env=(), preexec_fn=None, **options):
    """Options in capitals are settings, and the others are the spider's arguments."""
    output, peer = Path(folder, "pages.jsonl"), Path(__file__).with_name("peer_spider.py")
    spider, project = (
        (["crawl", "topic" if "topic" in options else "site"], OUR_PROJECT)
        if crawler == OURS
        else (["runspider", peer], {})
    )
    command = scrapy_command(*spider, "-O", output, **COMMON | PEERS.get(crawler, {}) | options)
    if crawler == CRAWLEE:
        command = [sys.executable, peer.with_name("crawlee_peer.py"), options["url"], output]
    env = os.environ | project | dict(env)
    usage = usage_of(command, cwd=folder, env=env, preexec_fn=preexec_fn)
    return Run(output, output.read_bytes().count(b"\n"), usage)
