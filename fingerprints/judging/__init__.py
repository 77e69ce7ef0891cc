"""Whether one document duplicates another, by what differs between them."""
