"""The SQL store of crawls, URLs and rules. Only opening it commits; no query does."""
