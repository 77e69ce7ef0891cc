"""One answer in place of many pages: outages, walls, soft 404s and shells."""
