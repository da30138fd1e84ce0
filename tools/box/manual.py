"""The manual's own commands, so that the box is treated as the manual says."""

import re

from tools.box.harness import CHECKOUT, expect


def block(page: str, holding: str) -> str:
    """The first shell block of a page under docs/ that holds these words."""
    blocks = re.findall(r"(?ms)^```(?:sh|console)\n(.*?)^```$", (CHECKOUT / "docs" / page).read_text())
    found: list[str] = [one for one in blocks if holding in one]
    expect(found, f"docs/{page} has no block with `{holding}`")
    return found[0]
