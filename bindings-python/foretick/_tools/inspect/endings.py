"""How a client's session ended, which explains much else and so comes first."""

from collections.abc import Iterator

import numpy as np

from .problem import Problem
from .tables import Columns, Tables, rows_of

#: A silence of so many seconds at a recording's end is no stall, since it never ended.
GONE = 1.0

ADVICE = {
    "timed_out": "The server stopped, or the link broke. The server's own log or recording says which.",
    "kicked": "Look for the call of kick in the game's server.",
    "forgotten": "Look for a restart of the server, or for a silence that outlasted its timeout.",
    "replaced": "Give each client a peer of its own.",
    "backlog": "Send fewer or smaller messages, or raise the server's backlog.",
    "server_full": "Raise the server's players.",
    "too_far": "Use a nearer server, or a lower tick rate.",
    "version_mismatch": "Use one release of foretick on both sides.",
    "schema_mismatch": "Use one schema on both sides.",
}
NEVER_HEARD = (
    "Check the address, that the server runs, and that no firewall is between them."
)


def of_endings(tables: Tables) -> Iterator[Problem]:
    if not tables.is_of_client:
        return
    link = tables.links.get(tables.player)
    heard = link["time"][link["delivered"] > 0] if link else np.empty(0)
    endings = [it for it in tables.endings if it.reason in ADVICE]
    for time, reason, explanation in endings:
        if len(heard) and heard[0] <= time:
            yield Problem(
                "disconnected",
                1,
                f"The session ended: {explanation}.",
                ADVICE[reason],
                time,
            )
        else:
            advice = NEVER_HEARD if reason == "timed_out" else ADVICE[reason]
            yield Problem(
                "never connected",
                1,
                f"The client could not join: {explanation}.",
                advice,
                time,
            )
    is_ended_by_server = any(it.reason != "left" for it in tables.endings)
    if not len(heard) and not endings:
        yield Problem(
            "never connected", 1, "The client never heard from a server.", NEVER_HEARD
        )
    elif link and not is_ended_by_server and link["silence"][-1] >= GONE:
        silence = link["silence"][-1]
        what = f"Nothing came from the server for the last {silence:.1f} s."
        yield Problem(
            "gone silent", 1, what, ADVICE["timed_out"], link["time"][-1] - silence
        )


def while_connected(tables: Tables, link: Columns) -> Columns:
    """A client's link without the silences that never ended."""
    if not tables.is_of_client:
        return link
    time, silence = link["time"], link["silence"]
    is_kept = np.ones(len(time), bool)
    for end in [*(it.time for it in tables.endings), time[-1]]:
        last = max(0, time.searchsorted(end + 0.001) - 1)
        if silence[last] >= GONE:
            is_kept &= (time <= time[last] - silence[last]) | (time > time[last])
    return rows_of(link, np.flatnonzero(is_kept))
