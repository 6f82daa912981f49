"""What an attempt is, and how it is marked, stored and found."""
