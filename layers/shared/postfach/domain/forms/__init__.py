"""Forms: what visitors post, and what tells spam and a broken form from the rest."""
