"""`python -m bot` is `firstfail`."""

import sys

if __name__ == "__main__":  # a worker process runs this file too, and needs none of it
    from bot.cli import main

    sys.exit(main())
