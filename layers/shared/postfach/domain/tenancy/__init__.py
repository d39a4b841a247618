"""Tenants, sites and forms: their settings, and who may act in them."""
