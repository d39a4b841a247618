"""The operator's own file, `postfach.toml`: finding, reading and writing it."""
