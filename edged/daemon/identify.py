"""Who the site would take a picture for. It opens nothing."""

import time
from dataclasses import dataclass

from edged.daemon.roster import Roster
from edged.store.store import Store
from edged.traits.base import Image
from edged.traits.finger.contact import pressed


@dataclass(frozen=True)
class Answer:
    person: str | None
    reason: str
    score: float | None = None
    fmr: float | None = None
    advice: str | None = None
    ms: float = 0.0


def identify(store: Store, roster: Roster, risk: float, image: Image) -> Answer:
    started_s = time.perf_counter()
    found = roster.extractor.extract(pressed(image) if roster.extractor.trait == "finger" else image)
    matches = roster.search(found.template) if found.template and not found.refusal else []
    known = roster.recognised(matches, risk)
    person = store.people.by_id(known[0].enrolment.person) if len(known) == 1 else None
    ms = round((time.perf_counter() - started_s) * 1000, 2)
    if found.refusal:
        return Answer(None, found.refusal.reason, advice=found.refusal.advice, ms=ms)
    reason = "match" if person else "ambiguous" if known else "no_match"
    score, fmr = (float(matches[0].score), float(matches[0].fmr)) if matches else (None, None)
    return Answer(person.name if person else None, reason, score, fmr, ms=ms)
