"""The entry point of `make bench`."""

import signal
import sys

from bench.cli import main

if __name__ == "__main__":
    # SIGTERM raises KeyboardInterrupt, as Ctrl-C does, so that the running engine is stopped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main())
