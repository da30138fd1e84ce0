"""Prints what the real driver makes of a port, up to a fault or a card and a problem. Runs under umockdev."""

import json
import sys

from edged_drivers.keyboard.reader import KeyboardReader, KeyboardSettings, plugged
from tests.drivers.running import Running

with Running(KeyboardReader(KeyboardSettings("card", sys.argv[1] or None))) as run:
    run.until(
        lambda: any(state.fault for state in run.states) or len({not one.text for one in run.readings}) == 2
    )
last = run.states[-1]
entries = [entry.text or entry.problem for entry in run.readings]
seen = {"plugged": list(map(str, plugged())), "entries": entries, "fault": last.fault, "remedy": last.remedy}
print(json.dumps(seen))
