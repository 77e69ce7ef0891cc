"""Run dustcrawl or a peer from a cold start, all with the same concurrency and no delay."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
COMMON = {
    "DOWNLOAD_DELAY": 0,
    "AUTOTHROTTLE_ENABLED": False,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 4,
    "HTTPPROXY_ENABLED": False,
    "ROBOTSTXT_OBEY": True,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "LOG_ENABLED": False,
}
PEERS = {
    "stock Scrapy": {},
    "MaybeDont": {
        "AVOID_DUP_CONTENT_ENABLED": True,
        "DOWNLOADER_MIDDLEWARES": '{"maybedont.scrapy_middleware.AvoidDupContentMiddleware": 200}',
    },
    "duplicate-url-discarder": {"ADDONS": '{"duplicate_url_discarder.Addon": 600}'},
}


class Run(NamedTuple):
    output: Path
    pages: int
    cpu: float
    wall: float
    megabytes: float


def crawl(crawler, folder, env=(), **options):
    """Options in capitals are settings, and the others are the spider's arguments."""
    env = os.environ | {"TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": ""} | dict(env)
    output = Path(folder, "pages.jsonl")
    command = [sys.executable, "-m", "scrapy", "runspider", HERE / "peer_spider.py"]
    if crawler == "dustcrawl":
        paths = os.pathsep.join(map(str, (HERE.parent, HERE)))
        env |= {"SCRAPY_SETTINGS_MODULE": "crawler.settings", "PYTHONPATH": paths}
        command[3:] = ["crawl", "site"]
    for name, value in (COMMON | PEERS.get(crawler, {}) | options).items():
        command += ["-s" if name.isupper() else "-a", f"{name}={value}"]
    started = time.monotonic()
    process = subprocess.Popen([*command, "-O", output], cwd=folder, env=env)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    wall = time.monotonic() - started
    if process.returncode:
        raise SystemExit(f"{crawler} failed")
    pages = output.read_bytes().count(b"\n")
    return Run(output, pages, usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)
