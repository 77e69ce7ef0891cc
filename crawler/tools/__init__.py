"""What works on a finished store: review, search, overlap and rule files."""
