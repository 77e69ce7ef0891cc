"""The thread of a crawl that owns the store, the frontier and the duplicate filter."""
