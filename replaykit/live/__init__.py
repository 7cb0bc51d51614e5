"""Live matches: a host and a client that are state machines with no I/O, and the sockets that carry them."""
