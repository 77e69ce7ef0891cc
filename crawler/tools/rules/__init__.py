"""The work of `scrapy rules`, kept out of `crawler.commands`, which every start imports."""
