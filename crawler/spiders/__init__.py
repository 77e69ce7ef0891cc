"""The spiders: site, topic and demo."""
