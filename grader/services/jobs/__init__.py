"""Long work, done in batches whose progress is stored, so that any worker can take it up."""
