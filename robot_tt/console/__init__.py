"""The operator's web console, in a process of its own."""
