"""Reads the examples in a page of docs/."""

import re

from jvm import CHECKOUT


def examples(page: str, language: str) -> list[str]:
    text = (CHECKOUT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)
