"""Scrapy's settings for a SiteSpider in any project, and for every spider in this one."""

import os

# Otherwise the first cookie makes tldextract download the public suffix list.
os.environ.setdefault("TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS", "")

DEFAULTS = {
    # Polite
    "USER_AGENT": "dustcrawl/0.2 (a crawler built on Scrapy)",
    "ROBOTSTXT_OBEY": True,
    "CONCURRENT_REQUESTS": 32,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 2,
    "DOWNLOAD_DELAY": 0.25,
    "AUTOTHROTTLE_ENABLED": True,
    "AUTOTHROTTLE_START_DELAY": 1.0,
    # Safe
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DOWNLOAD_HANDLERS": dict.fromkeys(("data", "file", "ftp", "s3")),
    "DOWNLOAD_MAXSIZE": 64 * 2**20,
    "DOWNLOAD_WARNSIZE": 0,
    "DOWNLOAD_TIMEOUT": 120,
    "URLLENGTH_LIMIT": 8000,
    "FEED_EXPORTERS": {
        "csv": "crawler.output.exporters.SafeCsvExporter",
        "xml": "crawler.output.exporters.SafeXmlExporter",
        **dict.fromkeys(("jsonl", "jsonlines", "jl"), "crawler.output.exporters.JsonLinesExporter"),
    },
    # Others
    "DEFAULT_REQUEST_HEADERS": {
        "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
        "Accept-Language": "*",
    },
    "FEED_EXPORT_ENCODING": "utf-8",
    "CONCURRENT_ITEMS": 1,  # A page makes one item, and each further slot costs time.
    # The frontier bounds what is under way. At Scrapy's 5 MB, a large page would stop downloads.
    "SCRAPER_SLOT_MAX_ACTIVE_SIZE": 256 * 2**20,
    "STATS_CLASS": "crawler.output.stats.StatsCollector",
    "RETRY_GIVE_UP_LOG_LEVEL": "INFO",
}
