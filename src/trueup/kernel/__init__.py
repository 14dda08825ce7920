"""The pure core: every rule, and no I/O or clock."""
