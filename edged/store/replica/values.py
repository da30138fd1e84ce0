"""What boxes share, as values, and what a box remembers of its fleet."""

from dataclasses import replace
from datetime import date
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from edged.access.policy import Opening, Rule
from edged.access.snapshot import DoorRules
from edged.domain.people import EVERY_DOOR, Limit, Person
from edged.store.enrolments import Enrolment

BoxRole = Literal["door", "enrol", "admin"]
Kind = Literal["person", "enrolment", "policy", "lockdown", "box", "profile", "key"]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64", defer_build=True)

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class Peer(Value):
    name: str
    public: bytes  # X25519; a new fleet key is sealed to it


class Profile(Value):
    """What a box tells the others of itself. Its doors have their bare names."""

    login: str
    time_zone: str
    audit_days: int
    doors: tuple[DoorRules, ...]
    exits: bool  # it has a reader that sees people go out


class Item(Value):
    """One object's newest state. Doors are named `BOX/DOOR`. Only the fields of its kind are set."""

    kind: Kind
    id: str  # for "policy", the row's kind and name with a colon between
    removed: bool = False
    person: Person | None = None
    enrolment: Enrolment | None = None
    consent: date | None = None  # given with an enrolment, at a box that may not change records
    frames: tuple[bytes, ...] = ()
    templates: tuple[tuple[str, int, bytes], ...] = ()  # each with its extractor and that one's version
    rule: Rule | None = None
    opening: Opening | None = None
    peer: Peer | None = None
    profile: Profile | None = None
    sealed_keys: dict[str, bytes] = {}  # by login


class Restriction(Value):
    """What was taken from a person. It can be laid over any later version of their record."""

    suspended: bool = False
    cards: frozenset[int] = frozenset()
    pins: frozenset[str] = frozenset()
    groups: frozenset[str] = frozenset()
    code: str | None = None
    until: Limit | None = None

    @classmethod
    def between(cls, before: Person, after: Person) -> Self | None:
        """None if the change also gives or alters anything."""
        taken = cls(
            suspended=after.suspended,
            cards=frozenset(before.cards) - set(after.cards),
            pins=frozenset(pin.tag for pin in before.pins if pin not in after.pins),
            groups=frozenset(before.groups) - set(after.groups),
            code=None if after.code else before.code,
            until=after.valid_until if after.valid_until != before.valid_until else None,
        )
        return taken if taken.laid_over(before) == after else None

    def laid_over(self, person: Person) -> Person:
        ends = replace(person, valid_until=self.until).ends
        return replace(
            person,
            suspended=person.suspended or self.suspended,
            cards=tuple(card for card in person.cards if card not in self.cards),
            added_cards=tuple(card for card in person.added_cards if card not in self.cards),
            pins=tuple(pin for pin in person.pins if pin.tag not in self.pins),
            groups=tuple(group for group in person.groups if group not in self.groups),
            code=None if person.code == self.code else person.code,
            valid_until=self.until
            if ends and (not person.ends or ends < person.ends)
            else person.valid_until,
        )


class Unsent(Value):
    """A restriction that holds here and that the hub does not have yet."""

    kind: Kind
    id: str
    taken: Restriction | None = None  # None: this box's state of the object stands, whatever arrives


class Address(Value):
    host: str
    port: int
    database: str
    certificate: str | None = None  # PEM; the only one that is trusted


class Login(Value):
    address: Address
    user: str
    password: str


class Membership(Value):
    fleet: str
    box: str
    role: BoxRole
    login: Login
    private: bytes  # X25519
    keys: dict[int, bytes]  # each by the revision after which it is used
    revision: int = 0  # all is applied up to here, new enrolments apart
    mark: bytes = b""  # the hub's hash at that revision
    enrolled: tuple[int, str] = (0, "")  # the revision and id of the last enrolment that was taken up
    unsent: tuple[Unsent, ...] = ()

    def full_name(self, door: str) -> str:
        return door if door == EVERY_DOOR or "/" in door else f"{self.box}/{door}"

    def own_name(self, door: str) -> str:
        return door.removeprefix(f"{self.box}/")


class Lockdowns(Value):
    """By the doors' full names. `BOX/*` is every door of one box."""

    known: dict[str, tuple[int, bool]] = {}  # the revision, and whether it locks
    unsent: frozenset[str] = frozenset()

    @property
    def locked(self) -> frozenset[str]:
        return self.unsent | {door for door, (_, locks) in self.known.items() if locks}
