"""Composed mail, in the wire format of Resend's API."""
