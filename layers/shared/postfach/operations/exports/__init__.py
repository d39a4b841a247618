"""Stored data as people are shown it, and as files."""
