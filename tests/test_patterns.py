import re

from tests.harness.stack.template import ROOT


def test_no_pattern_repeats_a_group_possessively():
    """Python before 3.11.5, such as Debian 12's, matches `(…)*+` wrongly. `(?>(…)*)` means the same, and works."""
    sources = [*(ROOT / "layers").rglob("*.py"), *(ROOT / "functions").rglob("*.py")]
    possessive = re.compile(r"(?<![\\(])\)([*+?]|\{[\d,]+\})\+")
    assert [file.name for file in sources if possessive.search(file.read_text(encoding="utf-8"))] == []
