"""Editing templates and translations."""
