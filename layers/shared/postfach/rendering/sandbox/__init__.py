"""Runs untrusted templates within limits, with their secrets opaque."""
