"""Rules at work in a crawl: learning them, skipping by them, and checking the skips."""
