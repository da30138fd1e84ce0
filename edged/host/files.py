"""Writing files that survive a power cut whole, or not at all."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from edged.domain.errors import EdgedError


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file, readable by its owner alone, that takes the place of `path` once the block has ended."""
    if not path.parent.is_dir():
        raise EdgedError(f"the folder {path.parent} does not exist", "Make it, or choose another place")
    if path.exists() and not path.is_file():
        raise EdgedError(f"{path} is not an ordinary file", "Choose another name")
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name[:100]}.")
    draft = Path(name)
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            file.flush()
            os.fsync(handle)
        adopt(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def write_private(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def adopt(path: Path) -> None:
    """Give what root made to its folder's owner, so that `sudo edged` never locks the daemon out."""
    if os.geteuid() == 0:
        folder = path.parent.stat()
        os.chown(path, folder.st_uid, folder.st_gid, follow_symlinks=False)


def sync_folder(folder: Path) -> None:
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


def lock_file(path: Path) -> IO[str]:
    """Open a file to lock. Its lock ends when it is closed, or with the process, however that ends."""
    lock = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600), "r+")
    adopt(path)
    return lock


def try_lock(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def scratch_on_disk(prefix: str) -> tempfile.TemporaryDirectory[str]:
    """A temporary folder for large files, since /tmp is often in memory."""
    return tempfile.TemporaryDirectory(prefix=prefix, dir=os.environ.get("TMPDIR", "/var/tmp"))
