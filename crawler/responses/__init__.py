"""A response in; a page and its links out."""
