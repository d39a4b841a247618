"""Steps and controls for the tests that run in a browser."""
