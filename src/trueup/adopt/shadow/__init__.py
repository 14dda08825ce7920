"""Running the log beside a handwritten file, switching to it, and switching back."""
