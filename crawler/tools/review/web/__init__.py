"""`scrapy review`: a local web application on the store."""
