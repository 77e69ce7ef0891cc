"""The HTTP statuses that mean something to the engine."""

ACCEPTED = 202
"""Its body tells of the request, and is not the page. Bot challenges use it."""
MISSING = (404, 410)
PAUSING = (429, 502, 503, 504)
PERMANENT = (301, 308)
