"""Grades: the one rule that derives them, what changes them, and where they are shown."""
