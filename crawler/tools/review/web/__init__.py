"""`dustcrawl review`: a local web application on the store."""
