"""The store as one copy among a fleet's: its changes going out, and other boxes' coming in."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, TypeVar

from edged.access.policy import Opening, Rule
from edged.domain.factors import TRAITS
from edged.domain.people import EVERY_DOOR, Person
from edged.store import crypto
from edged.store.crypto import DamageError, StoreError
from edged.store.database import Database
from edged.store.enrolments import Enrolment, StoredFrame, context
from edged.store.keyring import Keyring
from edged.store.people import People
from edged.store.replica import register
from edged.store.replica.values import Item, Kind, Lockdowns, Membership, Profile, Restriction, Unsent, Value
from edged.store.signed import SignedRows

if TYPE_CHECKING:
    from edged.store.store import Store

Name = tuple[Kind, str]
Share = Callable[[list[Name]], None]
"""Sends the objects that a change touched, before it commits. It raises to undo the change."""
AuditRow = tuple[int, float, str, str]
V = TypeVar("V", bound=Value)

HELD_NOTE = "fleet_held"  # the hub had every audit row of this box at this time
_HELD_S = 7 * 86_400  # long enough for a backup of the hub to hold them too
_POLICY = ("grouped", "group", "restricted", "rule", "holiday", "opening")
_AT_A_DOOR = ("rule", "opening")  # their rows' names end in a door


class Replica:
    """In a fleet, `link` is entered around each change to the store. `borrow` fetches frames."""

    def __init__(self, store: "Store", records: Database, log: Database, rules: SignedRows) -> None:
        self.link: Callable[[], AbstractContextManager[Share]] = lambda: nullcontext(_refuse)
        self.borrow: Callable[[str], Sequence[bytes]] = lambda enrolment_id: ()
        self._store = store
        self._db = records
        self._log = log
        self._rules = rules
        self._key = store.keyring.secret("fleet")
        self.register = register.Register(records, self._key)

    @property
    def joined(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM meta WHERE name = 'fleet'"))

    def membership(self) -> Membership:
        if member := self._read(self._db, Membership):
            return member
        raise StoreError("this box is in no fleet", "Start one, or join one", "fleet init", code="no_fleet")

    @property
    def busy(self) -> bool:
        """Whether the records are being changed, which an import does for minutes."""
        return self._db.busy

    @property
    def may_remove(self) -> bool:
        return not self.joined or self.membership().role == "admin"

    @property
    def oversees(self) -> bool:
        """Whether this is an admin box of a fleet."""
        return self.joined and self.membership().role == "admin"

    def others(self) -> dict[str, Profile]:
        """The fleet's other boxes, by name."""
        found = self.register.profiles() if self.joined else {}
        return {box: one for box, one in found.items() if box != self.membership().box}

    def enter(self, member: Membership) -> None:
        """Become one of a fleet. In a transaction."""
        self._db.run(register.TABLE)
        self.remember(member)

    def audit_held_before(self) -> float:
        """The hub has had the audit rows from before this time for a while. No others may be retired."""
        return float(self._store.note(HELD_NOTE) or 0) - _HELD_S if self.joined else math.inf

    def own_name(self, door: str) -> str:
        """`BOX/DOOR` without the box, if that is this one. `BOX/*` stays, since `*` is the whole fleet."""
        return self.membership().own_name(door) if self.joined and not door.endswith("*") else door

    def remember(self, member: Membership) -> None:
        self._write(self._db, member)

    def forget(self) -> None:
        """Become a single box, with all that it holds."""
        self._db.run("DELETE FROM meta WHERE name = 'fleet'")
        self._db.run("DELETE FROM fleet_register")

    def shared_secret(self) -> bytes:
        with self._store.reading():
            return crypto.unseal(
                self._store.keyring.site_key(), "shared_secret", self._db.get("shared_secret")
            )

    def adopt(self, secret: bytes) -> None:
        """Make lookup tags as the fleet does. In a transaction, and only while the store holds nobody."""
        self._db.put("shared_secret", crypto.seal(self._store.keyring.site_key(), "shared_secret", secret))
        self._store.people.retag()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """The transaction of `Store.changing`. In a fleet it commits only once its change is shared."""
        if self._db.in_transaction:
            yield
            return
        if not self.joined:
            with self._db.transaction():
                if not self.joined:  # it may have joined while we waited for our turn
                    yield
                    return
        with self.link() as share, self._db.transaction():
            self._store.people.retag()
            start = self._db.value("SELECT coalesce(max(revision), 0) FROM changes")
            yield
            if touched := self._names("revision > ?", start):
                share(touched)

    @contextmanager
    def following(self, actor: str = "fleet") -> Iterator[None]:
        """A transaction whose changes are not sent to the hub."""
        with self._store.acts.acting(actor), self._db.transaction():
            self._store.watch()
            self._store.acts.skip_lost()
            self._store.acts.drop_relayed()
            self._store.people.retag()
            yield

    def everything(self, member: Membership) -> list[Name]:
        names: list[Name] = [
            ("policy", _policy_id(kind, name, member.full_name))
            for kind, rows in self._rules.read().rows.items()
            for name in rows
        ]
        names += [("person", id_) for (id_,) in self._db.run("SELECT id FROM people")]
        return names + [("enrolment", one.id) for one in self._store.enrolments.all()]

    def item(self, member: Membership, kind: Kind, id_: str) -> Item:
        """The object as it stands here."""
        gone = Item(kind=kind, id=id_, removed=True)
        if kind == "person":
            if person := self._store.people.by_id(id_):
                return Item(kind=kind, id=id_, person=_renamed(person, member.full_name, f"{member.box}/*"))
            if self._store.people.exists(id_):
                raise DamageError(f"the record of {id_} is damaged", "Erase them", "person remove")
            return gone
        if kind == "enrolment":
            owner = self._db.value("SELECT person FROM enrolments WHERE id = ?", id_)
            found = [one for one in self._store.enrolments.of(owner) if one.id == id_]
            return self._with_pictures(found[0]) if found else gone
        row_kind, name = _policy_row(id_, member.own_name)
        rows = self._rules.read().of(row_kind)
        if name not in rows:
            return gone
        body = rows[name] and rows[name] | {"door": member.full_name(rows[name]["door"])}
        rule = Rule(**body) if row_kind == "rule" else None
        return Item(kind=kind, id=id_, rule=rule, opening=Opening(**body) if row_kind == "opening" else None)

    def restrictions(self, items: Iterable[Item]) -> list[Unsent] | None:
        """What the change under way takes away; None if it does anything else."""
        store, found = self._store, []
        with self._committed_people() as earlier:
            for item in items:
                taken = None
                if item.person:
                    before, after = earlier.by_id(item.id), store.people.by_id(item.id)
                    if not (taken := before and after and Restriction.between(before, after)):
                        return None
                elif item.removed == (
                    item.kind == "policy" and item.id.startswith(("holiday:", "restricted:"))
                ):
                    return None
                found.append(Unsent(kind=item.kind, id=item.id, taken=taken or None))
        return found

    def consent_within(self, items: list[Item]) -> list[Item]:
        """The same change, with a first consent carried by its enrolment in place of the person's record."""
        enrolled = {item.enrolment.person for item in items if item.enrolment}
        with self._committed_people() as earlier:
            given = {
                person.id: person.consent
                for id_ in enrolled
                if (person := self._store.people.by_id(id_))
                and earlier.by_id(id_) == replace(person, consent=None)
            }
        return [
            item.but(consent=given.get(item.enrolment.person)) if item.enrolment else item
            for item in items
            if item.id not in given
        ]

    def pictures(self, enrolment: Enrolment) -> list[StoredFrame]:
        """To make its templates again. A door box keeps none, and borrows them from the hub."""
        frames = self._store.enrolments.frames(enrolment)
        if frames or not self.joined or self.membership().role != "door":
            return frames
        return [StoredFrame.unpacked(frame) for frame in self.borrow(enrolment.id)]

    def take(self, member: Membership, items: Iterable[Item]) -> None:
        """Store other boxes' changes, under the restrictions that are not sent yet. Within `following`."""
        unsent: dict[Name, list[Restriction | None]] = {}
        for one in member.unsent:
            unsent.setdefault((one.kind, one.id), []).append(one.taken)
        for item in items:
            own = unsent.get((item.kind, item.id), [])
            if None in own:
                continue
            if item.kind == "person" and item.removed:
                self.erase(item.id)
            elif item.kind == "person" and item.person:
                self._take_person(_renamed(item.person, member.own_name, EVERY_DOOR), filter(None, own))
            elif item.kind == "enrolment" and item.removed:
                if self._db.value("SELECT 1 FROM enrolments WHERE id = ?", item.id):
                    self._store.unenrol(item.id)
                    self._store.doorways.forget([item.id])
            elif item.kind == "enrolment" and item.enrolment:
                self._take_enrolment(item.enrolment, item.but(frames=()) if member.role == "door" else item)
            elif item.kind == "policy":
                self._take_policy(member, item)
            elif item.kind in register.KINDS:
                self.register.put(item)

    def erase(self, person_id: str) -> None:
        if self._store.people.exists(person_id):
            traces = [person_id, *self._store.enrolments.ids_of(person_id)]
            self._store.erase(person_id)
            if seen := list(filter(self._store.doorways.was_seen, traces)):
                self._store.log(lambda: self._store.doorways.forget(seen))

    def lockdowns(self) -> Lockdowns:
        return self._read(self._log, Lockdowns) or Lockdowns()

    def change_lockdowns(
        self, member: Membership, change: Callable[[Lockdowns], Lockdowns], *, theirs: bool = False
    ) -> None:
        """It waits for no change to the records. Other boxes' changes to our doors are audited here."""

        def write() -> None:
            store, state = self._store, change(self.lockdowns())
            self._write(self._log, state)
            old = set(store.doorways.locked())
            new = {door for door in map(member.own_name, state.locked) if "/" not in door}
            store.doorways.set_locked(new)
            for door in sorted(old ^ new) if theirs else ():
                store.audit.append("lockdown_on" if door in new else "lockdown_off", actor="fleet", door=door)

        self._store.log(write)

    def incarnations(self) -> dict[str, tuple[int, int]]:
        """The first and last row of each. Rows that format 1 wrote are of the one named ""."""
        chains = [(1, ""), *self._log.run("SELECT first, incarnation FROM chains ORDER BY first")]
        ends = [first - 1 for first, _ in chains[1:]] + [self._store.audit.last_seq()]
        return {name: (first, last) for (first, name), last in zip(chains, ends, strict=True)}

    def audit_rows(self, first: int, last: int, most: int) -> list[AuditRow]:
        sql = "SELECT seq, time, kind, body FROM audit WHERE seq BETWEEN ? AND ? ORDER BY seq LIMIT ?"
        return self._log.run(sql, first, last, most).fetchall()

    @contextmanager
    def _committed_people(self) -> Iterator[People]:
        """As they were before the change under way, which a second connection does not see."""
        store = self._store
        with closing(Database(self._db.path, 0.0)) as database:
            yield People(database, Keyring(database, store.keyring.key_file), store.acts, store.changes)

    def _names(self, where: str, *values: object) -> list[Name]:
        names: list[Name] = []
        member = self.membership()
        for kind, id_ in self._db.run(f"SELECT kind, id FROM changes WHERE {where}", *values).fetchall():
            if kind in _POLICY:
                names.append(("policy", _policy_id(kind, id_, member.full_name)))
            elif kind == "person" or kind in TRAITS:
                names.append(("person" if kind == "person" else "enrolment", id_))
        return names

    def _with_pictures(self, one: Enrolment) -> Item:
        key = self._store.people.key(one.person)
        sql = "SELECT position, sealed FROM frames WHERE enrolment = ? ORDER BY position"
        frames = [
            crypto.unseal(key, context(one, f"frame/{at}"), data) for at, data in self._db.run(sql, one.id)
        ]
        sql = "SELECT extractor, version, sealed FROM templates WHERE enrolment = ?"
        templates = [
            (name, version, crypto.unseal(key, context(one, f"{name}/{version}"), data))
            for name, version, data in self._db.run(sql, one.id)
        ]
        return Item(
            kind="enrolment", id=one.id, enrolment=one, frames=tuple(frames), templates=tuple(templates)
        )

    def _take_person(self, person: Person, restrictions: Iterable[Restriction]) -> None:
        people = self._store.people
        for restriction in restrictions:
            person = restriction.laid_over(person)
        try:
            key = people.key(person.id) if people.exists(person.id) else crypto.new_key()
        except DamageError:  # their record cannot be read here, so every door denies them
            return
        people.write(person, key)

    def _take_enrolment(self, one: Enrolment, item: Item) -> None:
        sql = "SELECT 1 FROM enrolments WHERE id = ? OR (person = ? AND trait = ? AND label = ?)"
        if self._db.value(sql, one.id, one.person, one.trait, one.label):
            return
        if (person := self._store.people.by_id(one.person)) is None:
            return
        key = self._store.people.key(one.person)
        if item.consent and not person.consent:
            self._store.people.write(replace(person, consent=item.consent), key)
        self._store.enrolments.write(one)
        for at, frame in enumerate(item.frames):
            sealed = crypto.seal(key, context(one, f"frame/{at}"), frame)
            self._db.run("INSERT INTO frames VALUES (?, ?, ?)", one.id, at, sealed)
        for name, version, data in item.templates:
            sealed = crypto.seal(key, context(one, f"{name}/{version}"), data)
            self._db.run(
                "INSERT OR REPLACE INTO templates VALUES (?, ?, ?, ?)", one.id, name, version, sealed
            )

    def _take_policy(self, member: Membership, item: Item) -> None:
        kind, name = _policy_row(item.id, member.own_name)
        if item.removed:
            self._rules.delete(kind, name)
        else:
            body = item.rule or item.opening
            self._rules.put(kind, name, body and asdict(body) | {"door": member.own_name(body.door)})
        self._store.changes.note(kind, name, removed=item.removed)

    def _read(self, database: Database, model: type[V]) -> V | None:
        sealed = database.get("fleet")
        return sealed and model.model_validate_json(crypto.unseal(self._key, model.__name__, sealed))

    def _write(self, database: Database, value: Value) -> None:
        database.put("fleet", crypto.seal(self._key, type(value).__name__, value.model_dump_json().encode()))


def _refuse(touched: list[Name]) -> None:
    raise StoreError(
        "this box is in a fleet, and the change cannot reach its hub", "Use edged's own commands"
    )


def _policy_id(kind: str, name: str, rename: Callable[[str], str]) -> str:
    group, mark, door = name.rpartition(";")
    return f"{kind}:{group}{mark}{rename(door) if kind in _AT_A_DOOR else door}"


def _policy_row(id_: str, rename: Callable[[str], str]) -> tuple[str, str]:
    kind, _, name = id_.partition(":")
    return kind, _policy_id(kind, name, rename).partition(":")[2]


def _renamed(person: Person, rename: Callable[[str], str], every_door: str) -> Person:
    """An exception for every door was given with one box's doors in mind, and holds at those alone."""
    if not person.exceptions and not person.visit:
        return person
    return replace(
        person,
        exceptions={
            every_door if at == EVERY_DOOR else rename(at): own for at, own in person.exceptions.items()
        },
        visit=person.visit and replace(person.visit, doors=tuple(map(rename, person.visit.doors))),
    )
