"""Runs untrusted templates within limits."""
