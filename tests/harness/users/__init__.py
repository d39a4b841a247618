"""The people and programs that use a deployment."""
