"""What a box asks of the hub."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from typing import NamedTuple

from edged.domain.errors import ConflictError, EdgedError, ForbiddenError
from edged.fleet.connection import BULK_PATIENCE_S, PATIENCE_S, Connection
from edged.fleet.errors import HubError, OtherHistoryError, RefusedError
from edged.fleet.sealing import Row
from edged.store.replica.values import BoxRole, Login, Membership

VERSION = 1
_OLDEST_SERVER = 150_000
_SLOWEST_BYTES_PER_S = 100_000
_ENROLMENTS_A_PAGE = 50
_AUDIT_PAGE = 2000
_OBJECTS = "edged.objects o LEFT JOIN edged.secrets s USING (kind, id)"
_ROW = "o.kind, o.id, o.parent, o.removed, {}, s.wrapped, o.revision"


@dataclass(frozen=True)
class News:
    """All that changed after a box's revision, as of one moment. New enrolments come without their bodies."""

    revision: int
    mark: bytes
    rows: list[Row]


@dataclass(frozen=True)
class BoxRow:
    login: str
    name: str
    role: BoxRole
    state: str
    silent_s: float | None
    applied: int
    alarms: int
    following: bool  # its daemon is connected


class AuditRow(NamedTuple):
    box: str
    incarnation: str
    seq: int
    revision: int
    arrival: int
    sealed: bytes


def check_version(version: int) -> None:
    if version != VERSION:
        raise HubError(f"the hub has version {version}, and this edged knows {VERSION}", "Upgrade edged")


class Hub(Connection):
    def create(self, fleet: str, box: str, login: Login) -> None:
        """As the database's owner. All or nothing."""
        [(version, taken)] = self.run(
            "SELECT current_setting('server_version_num')::int, to_regnamespace('edged') IS NOT NULL"
        )
        if version < _OLDEST_SERVER:
            raise EdgedError("the hub needs PostgreSQL 15 or later", "Upgrade the server")
        if taken:
            raise ConflictError(
                "that database is a fleet's hub already",
                "Give an empty one, or join that fleet",
                "fleet join",
            )
        try:
            self.run("BEGIN")
            self.run(
                resources.files("edged.fleet").joinpath("hub.sql").read_text(), patience_s=BULK_PATIENCE_S
            )
            self.run("INSERT INTO edged.fleet (id, version) VALUES (%s, %s)", fleet, VERSION)
            verifier = self.verifier(login.user, login.password)
            self.run("SELECT edged.admit(%s, %s, 'admin', %s, NULL, 600)", login.user, box, verifier)
            self.run("COMMIT")
        except ForbiddenError:
            raise ForbiddenError(
                "that user may not make a hub", "Name one that owns the database and has CREATEROLE"
            ) from None

    def destroy(self) -> None:
        """As the owner, to undo a `create` that could not be finished."""
        self.run("SELECT edged.cut_off(login, 'revoked') FROM edged.boxes")
        self.run("DROP SCHEMA edged CASCADE", patience_s=BULK_PATIENCE_S)

    def scrub(self) -> None:
        """As a superuser. Deleted keys stay in the table's file and the write-ahead log until this."""
        [(revision, recycles)] = self.run(
            "SELECT revision, current_setting('wal_recycle')::bool FROM edged.fleet"
        )
        if recycles:
            raise EdgedError(
                "the server reuses its write-ahead log files, which keeps old keys in them",
                "Set wal_recycle = off in postgresql.conf, and reload it",
            )
        self.run("VACUUM FULL edged.secrets", patience_s=BULK_PATIENCE_S)
        for statement in ("SELECT pg_switch_wal()", "CHECKPOINT") * 2:
            self.run(statement, patience_s=BULK_PATIENCE_S)
        self.run("UPDATE edged.fleet SET scrubbed = %s", revision)

    def news(self, member: Membership, *, urgent: bool = False) -> News:
        """`urgent` asks only for lock-downs, and the keys that open them."""
        mark = "(SELECT mark FROM edged.history h WHERE h.revision = {})"
        columns = f"f.id, f.version, f.revision, {mark.format('f.revision')}, {mark.format('%s')}"
        count = "(SELECT count(*) FROM edged.objects WHERE revision > %s)"
        found = self.run(f"SELECT {columns}, {count} FROM edged.fleet f", member.revision, member.revision)
        if _checked(member, found).revision == member.revision:
            return News(member.revision, member.mark, [])
        body = "CASE WHEN o.kind <> 'enrolment' OR o.removed THEN o.sealed END"
        found = self.run(
            f"SELECT {columns}, {_ROW.format(body)} FROM edged.fleet f LEFT JOIN "
            f"({_OBJECTS}) ON o.revision > %s AND (o.kind IN ('lockdown', 'key') OR NOT %s) "
            "ORDER BY o.revision",
            member.revision,
            member.revision,
            urgent,
            patience_s=PATIENCE_S + found[0][5] / 100,
        )
        head = _checked(member, found)
        return News(head.revision, head.mark, [Row(*row[5:]) for row in found if row[5]])

    def lockdowns(self, after: int) -> list[Row]:
        return self._rows("o.kind = 'lockdown' AND o.revision > %s", after)

    def enrolment(self, id_: str) -> list[Row]:
        return self._rows("o.kind = 'enrolment' AND o.id = %s", id_)

    def enrolments(self, member: Membership) -> list[Row]:
        """The next few that this box has not taken up."""
        return self._rows(
            "o.kind = 'enrolment' AND NOT o.removed AND (o.revision, o.id) > (%s, %s) AND o.revision <= %s "
            f"ORDER BY o.revision, o.id LIMIT {_ENROLMENTS_A_PAGE}",
            *member.enrolled,
            member.revision,
            patience_s=6 * PATIENCE_S,
        )

    def change(self, member: Membership, rows: Sequence[Row]) -> bytes | None:
        """The mark of the new revision; None if the hub is no longer at the member's."""
        [(mark,)] = self.run(
            "SELECT edged.change(%s, %s, %s::text[], %s::text[], %s::text[], %s, %b, %b)",
            member.revision,
            member.mark,
            *map(list, list(zip(*rows, strict=True))[:-1]),
            patience_s=PATIENCE_S + sum(len(row.sealed) for row in rows) / _SLOWEST_BYTES_PER_S,
        )
        return mark  # type: ignore[no-any-return]

    def boxes(self) -> list[BoxRow]:
        """Oldest first. Invitations that have lapsed are left out."""
        rows = self.run(
            "SELECT login, name, role, state, extract(epoch FROM now() - seen)::float8, applied, "
            "alarms, login IN (SELECT usename FROM pg_stat_activity WHERE application_name = 'follower') "
            "FROM edged.boxes WHERE state <> 'invited' OR expires > now() ORDER BY expires"
        )
        return [BoxRow(*row) for row in rows]

    def erasures(self, after: int) -> list[str]:
        """The people who were removed after this revision."""
        sql = "SELECT id FROM edged.objects WHERE kind = 'person' AND removed AND revision > %s"
        return [id_ for (id_,) in self.run(sql, after)]

    def head(self) -> tuple[int, int]:
        """The newest revision, and the newest whose removals are scrubbed from the hub's files."""
        return self.run("SELECT revision, scrubbed FROM edged.fleet")[0]

    def free_connections(self) -> int:
        used = "(SELECT sum(numbackends) FROM pg_stat_database)"
        return int(self.run(f"SELECT current_setting('max_connections')::int - {used}")[0][0])

    def report(self, applied: int, alarms: int, sealed: bytes) -> None:
        self.run("SELECT edged.report(%s, %s, %s)", applied, alarms, sealed)

    def reports(self, box: str | None) -> list[tuple[str, float, bytes]]:
        """Each with its box and its age in seconds."""
        return self.run(
            "SELECT name, extract(epoch FROM now() - seen)::float8, sealed FROM edged.boxes "
            "JOIN edged.reports USING (login) WHERE state = 'joined' AND name = coalesce(%s, name)",
            box,
        )

    def order(self, id_: str, box: str, sealed: bytes, valid_s: float) -> None:
        self.run("SELECT edged.give_order(%s, %s, %s, %s)", id_, box, sealed, valid_s)

    def take_orders(self) -> list[tuple[str, bytes, float]]:
        return self.run("SELECT * FROM edged.take_orders()")

    def answer(self, id_: str, sealed: bytes) -> None:
        self.run("SELECT edged.answer(%s, %s)", id_, sealed)

    def answer_to(self, id_: str) -> tuple[bool, bytes | None]:
        """Whether its box has taken the order, and the answer if there is one yet."""
        return next(iter(self.run("SELECT taken, answer FROM edged.orders WHERE id = %s", id_)), (True, None))

    def last_logged(self, box: str, incarnation: str) -> int:
        sql = "SELECT coalesce(max(seq), 0) FROM edged.audit WHERE box = %s AND incarnation = %s"
        return int(self.run(sql, box, incarnation)[0][0])

    def log(self, incarnation: str, revision: int, rows: dict[int, bytes]) -> None:
        self.run("SELECT edged.log(%s, %s, %s, %b)", incarnation, revision, list(rows), list(rows.values()))

    def audit_after(self, last: tuple[str, str, int], received_since: float) -> list[AuditRow]:
        return self._audit("(box, incarnation, seq) > (%s, %s, %s) ORDER BY 1, 2, 3", received_since, *last)

    def audit_before(self, arrival: int | None, received_since: float) -> list[AuditRow]:
        return self._audit("arrival < %s ORDER BY arrival DESC", received_since, arrival or 2**62)

    def invite(self, login: Login, box: str, role: BoxRole, welcome: bytes, valid_s: float) -> None:
        verifier = self.verifier(login.user, login.password)
        self.run(
            "SELECT edged.invite(%s, %s, %s, %s, %s, %s)", login.user, box, role, verifier, welcome, valid_s
        )

    def welcome(self) -> tuple[str, bytes] | None:
        """The fleet's id and the sealed keys, while this login's invitation holds."""
        for fleet, version, sealed in self.run("SELECT * FROM edged.welcome()"):
            check_version(version)
            return fleet, sealed
        return None

    def accept(self, login: Login) -> None:
        self.run("SELECT edged.accept(%s)", self.verifier(login.user, login.password))

    def decline(self, invited: Login, welcome: bytes) -> None:
        """Undo `accept`, so that the invitation can be used again."""
        self.run("SELECT edged.decline(%s, %s)", self.verifier(invited.user, invited.password), welcome)

    def revoke(self, box: str) -> None:
        self.run("SELECT edged.revoke(%s)", box)

    def leave(self) -> None:
        self.run("SELECT edged.leave()")

    def listen(self) -> None:
        self.run("SET application_name = follower; LISTEN edged")

    def _audit(self, where: str, *values: object) -> list[AuditRow]:
        sql = f"SELECT {', '.join(AuditRow._fields)} FROM edged.audit WHERE received >= to_timestamp(%s)"
        rows = self.run(f"{sql} AND {where} LIMIT {_AUDIT_PAGE}", *values, patience_s=6 * PATIENCE_S)
        return [AuditRow(*row) for row in rows]

    def _rows(self, where: str, *values: object, patience_s: float = PATIENCE_S) -> list[Row]:
        sql = f"SELECT {_ROW.format('o.sealed')} FROM {_OBJECTS}"
        return [Row(*row) for row in self.run(f"{sql} WHERE {where}", *values, patience_s=patience_s)]


def _checked(member: Membership, found: Sequence[Sequence[object]]) -> News:
    if not found:
        raise RefusedError("this box was revoked", "Ask for a new invitation")
    fleet, version, revision, mark, own_mark = found[0][:5]
    if fleet != member.fleet:
        raise OtherHistoryError("the hub is another fleet's", "Put this fleet's hub back at its address")
    assert isinstance(version, int) and isinstance(revision, int)
    check_version(version)
    if own_mark != member.mark or revision < member.revision or not isinstance(mark, bytes):
        raise OtherHistoryError(
            "the hub lacks changes that this box has seen, as if it was restored from an old copy",
            "Start the fleet again from its newest admin box, as docs/fleet.md describes",
        )
    return News(revision, mark, [])
