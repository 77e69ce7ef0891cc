"""How dustcrawl's own spiders ask for a URL, and what they make of the answer."""
