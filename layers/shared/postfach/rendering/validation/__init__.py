"""Checks what a template or a text would do: before it is saved, and for secrets at each sending too."""
