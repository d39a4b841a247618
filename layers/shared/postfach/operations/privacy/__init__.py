"""Access and erasure requests, and applying a lowered retention."""
