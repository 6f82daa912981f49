"""Setting assignments, and showing each student their own problems."""
