"""What happens to a job between its pure transitions: saving one, and what follows it."""
