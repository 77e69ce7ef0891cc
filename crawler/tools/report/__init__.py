"""What a site's owner should mend."""
