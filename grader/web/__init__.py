"""The web application: it turns requests into calls of services, and results into replies."""
