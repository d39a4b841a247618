"""Servers on loopback: stand-ins for the outside world, and the real `postfach dev` and SMTP relay."""
