"""The ways to leave a URL unfetched: rules, barren families, traps and file types."""
