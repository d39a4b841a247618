"""Tenants, sites and forms, and their users and keys."""
