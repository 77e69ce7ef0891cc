"""The HTTP statuses that mean something to the engine."""

ACCEPTED = 202
"""Its body tells of the request, and is not the page. Bot challenges use it."""
MISSING = (404, 410)
PAUSING = (429, 502, 503, 504)
INCONCLUSIVE = (ACCEPTED, 401, 403, 407, 408, *PAUSING, *range(520, 531))
"""Failures that make no broken link: the server is down, or a visitor may well get the page.
The last are those of proxies whose origin server is down."""
PERMANENT = (301, 308)
