"""Coverage-guided fuzzing of the parsers that we wrote. It needs atheris, from the extra `fuzz`.

    python -m tests.long.fuzz TARGET -max_total_time=60 -rss_limit_mb=1024 -timeout=5

Without a target it lists them. Options after the target are libFuzzer's.
"""

import sys
import tempfile
from pathlib import Path

import atheris

if __name__ == "__main__":
    with atheris.instrument_imports(
        include=["edged.wire", "edged.store", "edged.admin", "edged.access", "edged_drivers.uru4000"]
    ):
        from tests.long.parsers import TARGETS

    if sys.argv[1:2] not in [[name] for name in TARGETS]:
        sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
    target, seeds = TARGETS[sys.argv[1]]
    corpus = Path(tempfile.mkdtemp(prefix="edged-fuzz-"))
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    atheris.Setup([sys.argv[0], str(corpus), f"-artifact_prefix={corpus}/", *sys.argv[2:]], target)
    atheris.Fuzz()
