"""Accounts, the ways of signing in, courses and their rosters."""
