"""The speed of a real server, on loopback. `docs/performance.md` gives the method."""
