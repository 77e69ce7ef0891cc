"""What leaves dustcrawl: items and feeds for programs, progress and summaries for people."""
