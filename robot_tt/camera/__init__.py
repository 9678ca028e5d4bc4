"""The head camera, in a process of its own. It is a client of the service like any other."""
