"""Scrapy's settings for this project. Those of dustcrawl itself are in `options`."""

import os

from crawler.spiders import defaults

# Nothing here multiplies matrices, and starting NumPy's threads for that costs time.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

BOT_NAME = "dustcrawl"
SPIDER_MODULES = ["crawler.spiders"]
COMMANDS_MODULE = "crawler.commands"
ADDONS = {"crawler.Addon": 100}
LOG_LEVEL = "WARNING"
globals().update(defaults.DEFAULTS)
