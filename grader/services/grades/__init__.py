"""Grades: the one rule that derives them, what changes them, and who is told."""
