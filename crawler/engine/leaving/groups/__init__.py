"""Groups of URLs that are expected to behave alike, and the ways to assign a URL to one."""
