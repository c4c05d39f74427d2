"""Makes a serial port at the given path, whose other end is stdin and stdout. Node has no way to."""

import contextlib
import os
import select
import sys
import tty
from pathlib import Path


def main(path: Path) -> None:
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    os.set_blocking(ours, False)
    path.symlink_to(os.ttyname(theirs))
    print("ready", file=sys.stderr, flush=True)
    try:
        while True:
            if ours in select.select([0, ours], [], [])[0]:
                os.write(1, os.read(ours, 4096))
            elif not (sent := os.read(0, 4096)):
                return
            else:
                # With nobody reading the port, bytes are lost.
                with contextlib.suppress(BlockingIOError):
                    os.write(ours, sent)
    finally:
        path.unlink(missing_ok=True)


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt, BrokenPipeError):
        main(Path(sys.argv[1]))
