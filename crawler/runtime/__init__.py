"""What binds the engine to Scrapy, to the store and to a browser."""
