"""Other programs' crawl logs, read as URLs with digests."""
