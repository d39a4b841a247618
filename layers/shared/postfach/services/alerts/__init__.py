"""Alerts to the operator: what they say, and when they are sent."""
