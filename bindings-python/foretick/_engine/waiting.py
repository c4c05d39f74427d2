"""Waiting that takes packets as they come, so that their arrival times are exact."""

import asyncio
import contextlib
import socket
import time

from .. import _core
from .engine import Engine

#: The longest that Ctrl-C has to wait.
SLICE = 0.1
#: How often an event loop looks, for a simulated link's sake or if it cannot watch a socket.
POLL = 0.004


def wait(engine: Engine, deadline: float) -> None:
    engine.require_idle("wait")
    while (now := _core.now()) < deadline:
        if engine.core.fileno() is None:
            time.sleep(deadline - now)
        else:
            engine.core.wait(min(deadline, now + SLICE))


async def wait_async(engine: Engine, deadline: float) -> None:
    loop, fileno, readable = (
        asyncio.get_running_loop(),
        engine.core.fileno(),
        asyncio.Event(),
    )
    with contextlib.ExitStack() as stack:
        if fileno is not None:
            # A duplicate stays valid if the engine's socket is closed meanwhile.
            watched = stack.enter_context(socket.socket(fileno=socket.dup(fileno)))
            with contextlib.suppress(NotImplementedError):
                loop.add_reader(watched, readable.set)
                stack.callback(loop.remove_reader, watched)
        # At least once, so that a late tick still lets other tasks run.
        while True:
            timer = loop.call_later(min(POLL, deadline - _core.now()), readable.set)
            await readable.wait()
            timer.cancel()
            readable.clear()
            engine.core.wait(0)
            if engine.is_closed or _core.now() >= deadline:
                return


def report(error: Exception) -> None:
    asyncio.get_running_loop().call_exception_handler(
        {"message": "a tick failed", "exception": error}
    )
