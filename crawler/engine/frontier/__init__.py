"""The URLs of each site, and whose turn is next."""
