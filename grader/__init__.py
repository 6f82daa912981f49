"""Marks neural networks worked by hand. `docs/compatibility.md` lists what is public."""
