"""The use cases. Each takes the site and a caller, checks rights and owns its transaction."""
