"""What staff do with answers in words: set the questions, and mark the answers."""
