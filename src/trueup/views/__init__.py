"""Pages computed from the log, and the files that they are written to."""
