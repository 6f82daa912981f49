"""A course's staff write exercises of their own, as formulas."""
