"""Mail: what it says, to whom it goes, and what became of it."""
