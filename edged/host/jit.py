"""Compiling kernels: serial, free of the GIL, and cached where a daemon may write."""

import contextlib
import fcntl
import functools
import hashlib
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite.binding import parse_bitcode
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

F = TypeVar("F", bound=Callable[..., Any])

# Every licence but those to assume that no value is NaN or infinite.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}
_IMPORT = re.compile(r"^ *(?:from|import) ([\w.]+)(?: import (\([^)]*\)|.*))?", re.MULTILINE)


def cache_folder() -> Path:
    """Where compiled kernels are kept."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache / "edged")


def kernel(function: F) -> F:
    """Compile a function on its first call. Work is shared out on threads, never by `parallel=True`."""
    compiled = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    numba.config.CACHE_DIR = str(cache_folder() / _source_hash(function.__module__))
    with contextlib.suppress(RuntimeError):  # nowhere to write: compile at every start
        compiled._cache = _HealingCache(function)
    return cast(F, compiled)


def inline(function: F) -> F:
    """Compile a small helper into the kernels that call it."""
    return cast(F, numba.njit(inline="always", fastmath=_FAST_MATH, error_model="numpy")(function))


@functools.cache
def _source_hash(module: str) -> str:
    """Of a module and all that it imports, however indirectly.

    numba watches only a kernel's own file, though it freezes imported constants and helpers into the code.
    """
    file = Path(sys.modules[module].__file__ or "")
    package, depth = module.partition(".")[0], module.count(".") + (file.name == "__init__.py")
    found, waiting = {file}, [file]
    while waiting:
        imported = _imports(waiting.pop(), file.parents[depth], package) - found
        found |= imported
        waiting += imported
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in sorted(found))).hexdigest()[:16]


@functools.cache
def _imports(file: Path, root: Path, package: str) -> frozenset[Path]:
    """The files of `package`, which lies in `root`, that one file imports by their full names."""
    names = []
    for module, members in _IMPORT.findall(file.read_text(encoding="utf-8")):
        if module.partition(".")[0] == package:
            names += [module, *(f"{module}.{member}" for member in re.findall(r"\w+", members))]
    places = [root.joinpath(*name.split(".")) for name in names]
    files = (one for place in places for one in (place.with_suffix(".py"), place / "__init__.py"))
    return frozenset(filter(Path.is_file, files))


def _pack_code(library: Any) -> None:
    """numba keeps a loaded kernel's LLVM code only to compile its callers. As bytes it is far smaller."""
    bitcode, library._shared_module = library._shared_module.as_bitcode(), None
    library._get_module_for_linking = functools.partial(parse_bitcode, bitcode)


class _HealingCache(FunctionCache):  # type: ignore[misc]
    """A cache that a power cut or a full disk can slow down but not break."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba's own would first import its whole compiler, which cached code does not need."""
        rtsys.initialize(target_context)
        try:
            if loaded := self._load_overload(sig, target_context):
                _pack_code(loaded.library)
            return loaded
        except Exception:  # a cut-off file can raise nearly anything while it is read
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        # Unlocked, two processes that add a signature each would write both to the same file.
        with contextlib.suppress(Exception), Path(self.cache_path, "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            super().save_overload(sig, data)
