"""Other programs' files: crawl logs to learn from, and rules to import and export."""
