"""What becomes of a fetched page: its verdict, its relevance, and whether it has changed."""
