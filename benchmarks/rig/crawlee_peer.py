"""The peer that is not built on Scrapy: Crawlee's HTTP crawler, with trafilatura for the text.

python crawlee_peer.py URL OUTPUT
"""

import asyncio
import json
import sys
from pathlib import Path

import trafilatura
from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler
from crawlee.storage_clients import MemoryStorageClient


async def main(url, output):
    crawler = ParselCrawler(
        concurrency_settings=ConcurrencySettings(desired_concurrency=4, max_concurrency=4),
        storage_client=MemoryStorageClient(),  # Quicker than its default, a file for each request.
        respect_robots_txt_file=True,
        configure_logging=False,
    )

    @crawler.router.default_handler
    async def handle(context):
        page = context.selector
        item = {"url": context.request.url, "title": page.css("title::text").get()}
        await context.enqueue_links()
        print(json.dumps(item | {"text": trafilatura.extract(page.root)}), file=output)

    await crawler.run([url])


if __name__ == "__main__":
    with Path(sys.argv[2]).open("w") as file:
        asyncio.run(main(sys.argv[1], file))
