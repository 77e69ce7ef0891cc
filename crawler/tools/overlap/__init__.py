"""What stored pages have in common: passages (`dustcrawl similar`) and collections (`mirrors`)."""
