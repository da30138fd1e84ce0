"""Where the `edged` process starts."""

import atexit
import gc
import os


def main() -> None:
    # Imports make many objects and little garbage. Searching them for cycles, as they are made and again
    # at exit, would take a fifth of a short command's time.
    gc.disable()
    atexit.register(_collect_once_more)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # or it reads every installed package's metadata
    from edged.cli import main as program

    program.main(on_loaded=_collect_from_now)


def _collect_from_now() -> None:
    gc.freeze()
    gc.enable()


def _collect_once_more() -> None:
    """What the command made is still collected, since that is what closes the store."""
    gc.collect()
    gc.freeze()


if __name__ == "__main__":
    main()
