"""What differs between two stored crawls of the same seeds."""
