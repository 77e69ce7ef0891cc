"""Focused crawling: how relevant a page is, and which link promises the next one."""
