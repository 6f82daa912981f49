"""HTTP: turns requests into calls of services, and their answers into replies."""
