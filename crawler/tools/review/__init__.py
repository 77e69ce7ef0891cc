"""Explaining and overruling a crawl's decisions, for commands and the web application."""
