"""What each family of URLs brings: the order of fetching, and the families that are left."""
