"""The hub, and this box's place in its fleet."""

from collections.abc import Iterator
from datetime import UTC, datetime

from edged.admin.site import Site
from edged.diagnostics.doctor.findings import Finding, fail, ok, warn

_RENEW_DAYS = 60


def hub(site: Site) -> Iterator[Finding]:
    """Nothing on a single box."""
    if not site.store.replica.joined:
        return
    from edged.admin import fleet
    from edged.fleet.hub import Hub

    member = site.store.replica.membership()
    if pem := member.login.address.certificate:
        yield _certificate(pem)
    if unsent := len(fleet.unsent(site)):
        yield warn("fleet", f"restrictions that hold at this box alone: {unsent}.", "Bring the hub back.")
    with Hub(member.login) as line:
        behind, free = line.news(member).revision - member.revision, line.free_connections()
    detail = f"the hub answers. This box has the role {member.role}, and is behind by {behind} changes."
    yield warn("fleet", detail, "Start the daemon, which follows the hub.") if behind else ok("fleet", detail)
    if free < 10:
        yield warn("hub connections", f"the hub has room for {free} more.", "Raise its max_connections.")


def _certificate(pem: str) -> Finding:
    from cryptography import x509

    ends = x509.load_pem_x509_certificate(pem.encode()).not_valid_after_utc
    days, detail = (ends - datetime.now(UTC)).days, f"it is pinned, and holds until {ends:%Y-%m-%d}."
    if days >= _RENEW_DAYS:
        return ok("hub certificate", detail)
    return (fail if days < 0 else warn)("hub certificate", detail, "Renew it, as docs/fleet.md describes.")
