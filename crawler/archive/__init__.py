"""WARC files of a crawl, and their index."""
