"""Telling why a URL met its fate, and overruling that, for commands and the web application."""
