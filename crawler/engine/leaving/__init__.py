"""Leaving URLs unfetched: rules and groups put them aside, and one audit makes that final."""
