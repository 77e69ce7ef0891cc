"""What a rule is, how it is written, and the normal form that a set of them gives a URL."""
