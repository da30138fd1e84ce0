"""Checks of the box: its clock, the compile cache and the face detector."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from edged.diagnostics.doctor.findings import Finding, cause_and_fix, counted, fail, ok, warn
from edged.host import jit, models
from edged.site import clock
from edged.site.site import Site

_SERVICE_SITE, _SERVICE_CACHE = Path("/var/lib/edged"), Path("/var/cache/edged")  # as edged.service has them


def time_kept(site: Site) -> Iterator[Finding]:
    now = clock.read(site.store)
    if now.trusted:
        yield ok("clock", f"{now.detail}.")
        return
    fix = "Turn on NTP or fit a real-time clock. If `edged clock` is right, run `edged clock --accept`."
    dated = any(person.valid_from or person.valid_until for person in site.store.people.all())
    if dated or any(rule.hours for rule in site.store.policy().rules):
        yield fail("clock", f"{now.detail}, so whoever has hours or validity dates is denied.", fix)
    else:
        yield warn("clock", f"{now.detail}. No rule depends on it yet, but audit times may be wrong.", fix)


def compile_cache(site: Site) -> Iterator[Finding]:
    installed = site.folder == _SERVICE_SITE and _SERVICE_CACHE.is_dir()
    check, folder = "compile cache", _SERVICE_CACHE if installed else jit.cache_folder().absolute()
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    kernels = len(list(folder.rglob("*.nbi")))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        detail = f"{folder} cannot be written, so what it lacks is compiled again at every start."
        yield warn(check, detail, "Set NUMBA_CACHE_DIR to a folder that the daemon may write.")
    elif not kernels:
        detail = f"{folder} is empty, so the next start compiles for a minute or more."
        yield warn(check, detail, "Start the daemon once, and wait with `edged status --wait 600`.")
    else:
        yield ok(check, f"{folder} holds {counted(kernels, 'kernel')}.")


def face_model(site: Site, status: Mapping[str, Any] | None) -> Iterator[Finding]:
    """A running daemon is asked, since it may look in another folder than this command does."""
    readers = status["readers"].values() if status else [vars(one) for one in site.config.readers.values()]
    faces = [reader for reader in readers if reader["trait"] == "face"]
    if not faces:
        yield ok("model", "no reader needs the face detector.")
    elif missing := [reader["detail"] for reader in faces if reader.get("fault") == "no_model"]:
        yield fail("model", *cause_and_fix(missing[0]))
    else:
        if not status:
            models.face_detector()
        yield ok("model", "the face detector is there, and its hash is right.")
