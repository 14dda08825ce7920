"""Controls: the scans that find rot, and the map of all that guards memory."""
