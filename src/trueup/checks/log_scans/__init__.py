"""The scans of the log, each with its examples."""
