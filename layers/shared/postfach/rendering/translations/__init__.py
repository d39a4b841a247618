"""Texts and values in a reader's language."""
