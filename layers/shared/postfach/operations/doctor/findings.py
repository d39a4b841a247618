"""What the doctor found."""

from enum import StrEnum

from postfach.domain.values import Value


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAULT = "fault"


class Finding(Value):
    check: str
    level: Level
    text: str
    fix: str


def finding(check: str, ok: bool, text: str, fix: str, otherwise: Level = Level.FAULT) -> Finding:
    return Finding(check, Level.OK, text, "") if ok else Finding(check, otherwise, text, fix)


def aws_command(region: str, words: str) -> str:
    """An AWS CLI command that names its region, as the CLI's default region need not be the stage's."""
    return f"aws {words} --region {region}"
