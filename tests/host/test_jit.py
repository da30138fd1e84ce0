import os
import subprocess
import sys

PROGRAM = """
from edged.host.jit import kernel

@kernel
def double(x):
    return 2 * x

print(double(21), len(double.stats.cache_hits))
"""


def run(tmp_path, cache):
    program = tmp_path / "program.py"
    if not program.exists():
        program.write_text(PROGRAM)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    return subprocess.check_output([sys.executable, program], env=environment, text=True).split()


def test_a_cut_off_cache_is_made_again(tmp_path):
    assert run(tmp_path, tmp_path / "cache") == ["42", "0"]
    for path in (tmp_path / "cache").rglob("*.nb?"):
        path.write_bytes(path.read_bytes()[:40])
    assert run(tmp_path, tmp_path / "cache") == ["42", "0"]
    assert run(tmp_path, tmp_path / "cache") == ["42", "1"]


def test_a_new_kernel_can_call_one_that_came_from_the_cache(tmp_path):
    caller = """
@kernel
def twice(x):
    return double(double(x))

if double.stats.cache_hits:
    print(twice(5), len(twice.stats.cache_hits))
"""
    (tmp_path / "program.py").write_text(PROGRAM + caller)
    results = [run(tmp_path, tmp_path / "cache") for _ in range(3)]
    assert results == [["42", "0"], ["42", "1", "20", "0"], ["42", "1", "20", "1"]]


def test_kernels_run_with_nowhere_to_cache(tmp_path):
    assert run(tmp_path, "/proc/nowhere")[0] == "42"


def test_a_constant_that_is_two_imports_away_is_never_stale(tmp_path):
    package = tmp_path / "package"
    package.mkdir()
    (package / "near.py").write_text("from package import (\n    far,\n)\n\nFACTOR = far.PERIOD\n")
    program = PROGRAM.replace("2 * x", "FACTOR * x")
    (package / "kernels.py").write_text(f"from package.near import FACTOR\n{program}")
    (tmp_path / "program.py").write_text("import package.kernels")
    for period, expected in (("2", ["42", "0"]), ("10", ["210", "0"])):
        (package / "far.py").write_text(f"PERIOD = {period}")
        assert run(tmp_path, tmp_path / "cache") == expected


def test_two_processes_never_save_kernels_at_once(tmp_path):
    program = """
import fcntl, pathlib
from numba.core.caching import FunctionCache

def save(cache, signature, data):
    try:
        fcntl.flock(other := pathlib.Path(cache.cache_path, "lock").open("w"), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        print("alone")

FunctionCache.save_overload = save
"""
    (tmp_path / "program.py").write_text(program + PROGRAM)
    assert run(tmp_path, tmp_path / "cache")[0] == "alone"
