"""What a class gets wrong, and what an instructor may want to look into."""
