"""Searching the kept pages of one or more stores."""
