"""Writes a stored message as 7-bit MIME.

`email.message` is not used: it alters long subjects, splits names at commas and writes encoded words into addresses,
differently in each Python version. It also holds many copies of a large part in memory.
"""
