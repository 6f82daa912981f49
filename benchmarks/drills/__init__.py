"""Faults brought on real servers under load. Each drill returns what it saw, or fails."""
