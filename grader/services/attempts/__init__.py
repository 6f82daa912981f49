"""Taking, marking, storing and finding attempts."""
