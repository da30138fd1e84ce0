import re
from typing import get_args

from edged.config import box
from edged.domain.events import AlarmKind
from tests.docs.pages import DOCS, blocks
from tools import reference


def test_the_generated_pages_are_current():
    stale = [
        name for name, text in reference.pages().items() if (reference.FOLDER / name).read_text() != text
    ]
    assert not stale, "Run `python -m tools.reference`, and commit what it writes."


def test_the_example_of_settings_is_valid():
    (example,) = blocks("reference/settings.md", "toml")
    assert box.parse(example).factors_at("front") == {"card", "finger"}


def test_every_kind_of_alarm_is_explained():
    listed = re.findall(r"(?m)^\| `(\w+)` \|", (DOCS / "reference/alarms.md").read_text())
    assert set(listed) == set(get_args(AlarmKind))
