"""The commands that `scrapy` gains. Scrapy imports them all, so each imports its work when run."""
