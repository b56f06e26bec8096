"""The process that the `orthogon` command runs in."""

import atexit
import gc
import sys


def run() -> None:
    # Left alone, the collector walks the libraries' objects as they load and again at exit,
    # which is a quarter of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from orthogon.cli.main import main

    sys.exit(main())


if __name__ == "__main__":
    run()
