"""`dustcrawl …` is `scrapy …` with this project's settings, from any folder."""

import os
import sys
from importlib.metadata import version

from scrapy.cmdline import execute
from scrapy.utils.misc import walk_modules_iter


def main() -> None:
    os.environ["SCRAPY_SETTINGS_MODULE"] = "crawler.settings"
    first = next(iter(sys.argv[1:]), "--help")
    if first in ("--version", "-V", "version"):
        print(f"dustcrawl {version('dustcrawl')} (Scrapy {version('scrapy')})")
    elif first in ("--help", "-h", "help"):
        print(_usage())
    elif "://" in first:
        sys.exit("error: to crawl a site, write `dustcrawl crawl URL`")
    else:
        execute()


def _usage() -> str:
    commands = "".join(
        f"  {module.__name__.rpartition('.')[2]:<12}{module.Command().short_desc()}\n"
        for module in walk_modules_iter("crawler.commands")
        if hasattr(module, "Command")
    )
    return (
        "usage: dustcrawl COMMAND [options]\n\n"
        "Crawl sites without fetching or keeping their duplicates. To begin:\n"
        "  dustcrawl crawl https://example.org/ -O pages.jsonl\n\n"
        f"commands:\n{commands}\n"
        "`dustcrawl COMMAND --help` tells more, and `dustcrawl --version` the version.\n"
        "Scrapy's own commands, such as `runspider` and `shell`, work too."
    )
