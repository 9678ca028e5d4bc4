"""A serial foot switch or button box, in a process of its own. It is a client of the service."""
