"""Anything that is handed to a provider once: its states, its retries, and what holds it back."""
