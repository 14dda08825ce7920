"""Taking existing memory files into the log."""
