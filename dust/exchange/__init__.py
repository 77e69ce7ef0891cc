"""Other programs' rules, to import and export."""
