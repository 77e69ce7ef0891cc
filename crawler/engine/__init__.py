"""What to fetch next and what to skip, decided in memory. Nothing here knows Scrapy or SQL."""
