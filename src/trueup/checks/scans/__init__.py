"""Scans of files. Each control stands in the same file as its scan."""
