"""Webhooks and the calls to them."""
