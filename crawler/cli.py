"""`dustcrawl …` is `scrapy …` with this project's settings, from any folder."""

import os

from scrapy.cmdline import execute


def main() -> None:
    os.environ["SCRAPY_SETTINGS_MODULE"] = "crawler.settings"
    execute()
