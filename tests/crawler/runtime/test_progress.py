import os
import pty
import re
import subprocess
from contextlib import suppress

from product import FAST
from web import article


def test_a_terminal_shows_live_progress(product, serve):
    site = serve(lambda target: article(target, ["/a", "/b"]) if "." not in target else None)
    command = product.command("crawl", "site", url=site.url, **FAST | {"DOWNLOAD_DELAY": 0.3})
    ours, theirs = pty.openpty()
    env = product.env | {"TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen(command, stderr=theirs, env=env, cwd=product.folder):
        os.close(theirs)
        shown = b""
        with os.fdopen(ours, "rb", buffering=0) as terminal, suppress(OSError):
            while chunk := terminal.read(4096):
                shown += chunk
    text = re.sub(r"\x1b\[[\d;?]*\w", "", shown.decode())
    assert re.search(r"fetched [1-9]\d* \([\d.]+/s\) +kept \d+ +dropped \d+ +waiting \d", text)
    assert "Crawl 1 finished" in text


def test_scrapys_lines_for_each_page_are_there_when_debugging(product, serve):
    product.crawl(serve({"/": article("home")}).url, LOG_LEVEL="DEBUG")
    assert "Crawled (200)" in product.last.stderr and "Scraped from" in product.last.stderr
