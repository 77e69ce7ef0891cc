"""The SQL store, the ledger of crawls, URLs and rules. Its functions never commit."""
