"""Renders templates and translations. This package is handed its data, and reads only its own default files."""
