"""Calls webhooks. It talks to strangers' servers, so its role may send no mail."""
