"""Access and erasure requests."""
