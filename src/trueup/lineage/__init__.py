"""Who wrote an entry, on what, and what it touched."""
