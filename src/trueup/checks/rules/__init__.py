"""The kernel's rules as the map shows them, with examples that tests run against the kernel."""
