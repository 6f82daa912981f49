"""Marks stored answers again, after a plugin, a tolerance or a voided step has changed."""
