"""What stored pages have in common: passages (`scrapy similar`) and collections (`mirrors`)."""
