"""What the hub is given: objects that it can neither read, forge nor pass off as another revision."""

import json
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from pydantic import ValidationError

from edged.store import crypto
from edged.store.crypto import DamageError
from edged.store.replica.values import Item, Membership, Value

_PUBLIC_BYTES = 32
V = TypeVar("V", bound=Value)


class Row(NamedTuple):
    kind: str
    id: str
    parent: str | None  # whose enrolment it is
    removed: bool
    sealed: bytes
    wrapped: bytes
    revision: int


def key_at(keys: Mapping[int, bytes], revision: int) -> bytes:
    """No older key is accepted, since a revoked box knows those."""
    return keys[max((since for since in keys if since < revision), default=0)]


def seal(member: Membership, item: Item, revision: int) -> Row:
    id_, key = _hub_id(member, item), crypto.new_key()
    bound = _context(member, item.kind, id_, item.removed, revision)
    sealed = crypto.seal(key, bound, item.model_dump_json(exclude_defaults=True).encode())
    wrapped = crypto.seal(key_at(member.keys, revision), bound, key)
    parent = item.enrolment.person if item.enrolment else None
    return Row(item.kind, id_, parent, item.removed, sealed, wrapped, revision)


def unseal(member: Membership, row: Row) -> Item | None:
    """None unless a box sealed exactly this. The hub checks roles by the outside, which must agree."""
    bound = _context(member, row.kind, row.id, row.removed, row.revision)
    try:
        key = crypto.unseal(key_at(member.keys, row.revision), bound, row.wrapped)
        item = Item.model_validate_json(crypto.unseal(key, bound, row.sealed))
    except (DamageError, ValidationError):
        return None
    inner = all(part.id == item.id for part in (item.person, item.enrolment) if part)
    agrees = (item.kind, _hub_id(member, item), item.removed) == (row.kind, row.id, row.removed)
    return item if inner and agrees else None


def seal_note(member: Membership, about: tuple[str, ...], note: Value) -> bytes:
    """For what passes through the hub outside its changes, such as a report. It is under the newest key."""
    context = json.dumps([member.fleet, *about])
    return crypto.seal(member.keys[max(member.keys)], context, note.model_dump_json().encode())


def unseal_note(member: Membership, about: tuple[str, ...], sealed: bytes, model: type[V]) -> V | None:
    context = json.dumps([member.fleet, *about])
    try:
        return model.model_validate_json(crypto.unseal(member.keys[max(member.keys)], context, sealed))
    except (DamageError, ValidationError):
        return None


def public_key(private: bytes) -> bytes:
    return X25519PrivateKey.from_private_bytes(private).public_key().public_bytes_raw()


def seal_to(public: bytes, data: bytes) -> bytes:
    once = crypto.new_key()
    return public_key(once) + crypto.seal(_agreed(once, public, public_key(once) + public), "fleet key", data)


def unseal_with(private: bytes, sealed: bytes) -> bytes:
    sender = sealed[:_PUBLIC_BYTES]
    key = _agreed(private, sender, sender + public_key(private))
    return crypto.unseal(key, "fleet key", sealed[_PUBLIC_BYTES:])


def _agreed(private: bytes, public: bytes, both: bytes) -> bytes:
    secret = X25519PrivateKey.from_private_bytes(private).exchange(X25519PublicKey.from_public_bytes(public))
    return crypto.derive(secret, both)


def _hub_id(member: Membership, item: Item) -> str:
    """A rule's id holds a group's name, so the hub gets a keyed hash of it."""
    return crypto.sign(member.keys[0], "id", item.id).hex()[:32] if item.kind == "policy" else item.id


def _context(member: Membership, kind: str, id_: str, removed: bool, revision: int) -> str:
    return json.dumps([member.fleet, kind, id_, removed, revision])
