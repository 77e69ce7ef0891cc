"""`crawler.crawl`: a crawl from Python, which runs in a process of its own."""
