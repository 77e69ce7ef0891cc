"""From HTML, text, PDF and Word to the blocks of a document."""
