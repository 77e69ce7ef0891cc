"""What to fetch next and what to keep. It knows no Scrapy, no SQL, and no clock of its own."""
