"""Runs the web application as a service: its processes, middleware, log and metrics."""
