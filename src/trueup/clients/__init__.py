"""Agent clients: setting them up, and the shapes of their hooks."""
