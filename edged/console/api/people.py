"""People, their cards and PINs, and visitors."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field, StrictInt

from edged.admin import directory, explain, people, readers, records, tokens, visitors
from edged.admin.site import Site
from edged.console.api.fields import Body, Items, Name, PageSize, Text, When
from edged.console.context import Here, Shared
from edged.domain.factors import Trait
from edged.domain.people import Person

router = APIRouter(tags=["people"])


class Details(Body):
    employee_id: Name | None = None
    groups: list[Text] = []
    cards: list[StrictInt] = []
    valid_from: When | None = None
    valid_until: When | None = None

    def given(self) -> people.Settings:
        return {name: getattr(self, name) for name in self.model_fields_set & set(Details.model_fields)}  # type: ignore[return-value]


class NewPerson(Details):
    name: Name


class Edit(Details):
    name: Name | None = None
    version: Text | None = None


class NewCard(Body):
    number: int


class NewPin(Body):
    duress: bool = False


class NewVisitor(Body):
    name: Name
    doors: Annotated[list[Text], Field(min_length=1)]
    until: When
    begins: When | None = None
    host: Text | None = None
    one_use: bool = False
    qr: bool = False
    pin: bool = False


@dataclass(frozen=True)
class Versioned(records.Record):
    version: str


@dataclass(frozen=True)
class VisitorPass:
    id: str
    name: str
    pin: str | None
    code: str | None  # a data URL of the QR code


def _shown(site: Site, person: Person) -> Versioned:
    return Versioned(**vars(records.record(site, person)), version=directory.version(person))


@router.get("/people")
def list_people(
    site: Here, console: Shared, search: str = "", cursor: str = "", limit: PageSize = 50
) -> directory.PeoplePage:
    """By name. Send `next` back as `cursor` for the following page."""
    return console.directory.page(site, search, cursor, limit)


@router.post("/people", status_code=201)
def add_person(site: Here, body: NewPerson) -> Versioned:
    return _shown(site, people.add(site, body.name, **body.given()))


@router.get("/people/{person}")
def show_person(site: Here, person: str) -> Versioned:
    return _shown(site, directory.person(site, person))


@router.patch("/people/{person}")
def edit_person(site: Here, person: str, body: Edit) -> Versioned:
    """Only the given fields change. With `version`, it is refused if the record has changed since."""
    return _shown(site, directory.edit(site, person, body.version, body.name, **body.given()))


@router.delete("/people/{person}", status_code=204)
def erase_person(site: Here, person: str) -> None:
    people.remove(site, [directory.person(site, person).id])


@router.post("/people/{person}/suspend")
def suspend(site: Here, person: str) -> Versioned:
    return _shown(site, people.change(site, person, suspended=True))


@router.post("/people/{person}/resume")
def resume(site: Here, person: str) -> Versioned:
    return _shown(site, people.change(site, person, suspended=False))


@router.get("/people/{person}/passages")
def passages(site: Here, person: str) -> Items[explain.Explanation]:
    """Whether they could pass each door now, and why."""
    return Items(items=explain.passages(site, directory.person(site, person), None))


@router.post("/people/{person}/cards", status_code=204)
def add_card(site: Here, person: str, body: NewCard) -> None:
    tokens.add_card(site, person, body.number)


@router.delete("/people/{person}/cards/{number}", status_code=204)
def remove_card(site: Here, person: str, number: int) -> None:
    tokens.remove_card(site, person, number)


@router.post("/people/{person}/pins", status_code=201)
def issue_pin(site: Here, person: str, body: NewPin) -> dict[str, str]:
    """The PIN is shown only this once."""
    return {"pin": tokens.issue_pin(site, person, duress=body.duress)}


@router.delete("/people/{person}/pins", status_code=204)
def remove_pins(site: Here, person: str) -> None:
    tokens.remove_pins(site, person)


@router.delete("/people/{person}/enrolments/{trait}", status_code=204)
def unenrol(site: Here, person: str, trait: Trait, label: str | None = None) -> None:
    people.unenrol(site, directory.person(site, person), trait, label)


@router.get("/visitors")
def list_visitors(site: Here) -> Items[visitors.VisitRecord]:
    return Items(items=visitors.listing(site))


@router.post("/visitors", status_code=201)
def add_visitor(site: Here, body: NewVisitor) -> VisitorPass:
    """`host` is a name or an id. The PIN and the code are shown only this once."""
    host = people.named(site, body.host).id if body.host else None
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "code.png") if body.qr else None
        issued = visitors.add(
            site,
            visitors.Invitation(
                body.name, body.doors, body.until, body.begins, host, body.one_use, file, body.pin
            ),
        )
        code = readers.data_url(file.read_bytes()) if file else None
    return VisitorPass(issued.visitor.id, issued.visitor.name, issued.pin, code)
