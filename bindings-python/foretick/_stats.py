"""Statistics. Times are seconds, and counts run from the start."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Traffic:
    sent_packets: int
    sent_bytes: int
    received_packets: int
    received_bytes: int


@dataclass(frozen=True, kw_only=True)
class Counts:
    malformed_drops: int
    foreign_drops: int
    stale_drops: int
    clamped_values: int
    dropped_effects: int
    findings: int


@dataclass(frozen=True, kw_only=True)
class ClientStats(Counts, Traffic):
    """How a client's link and prediction are doing."""

    rtt: float | None
    min_rtt: float | None
    jitter: float
    #: The share of the last 60 snapshots that was lost.
    loss: float
    #: How long before its tick the last echoed input reached the server.
    input_lead: float
    #: How far behind the server's present remote entities are drawn.
    drawn_delay: float
    corrections: int
    replays: int
    replayed_ticks: int
    resyncs: int
    presses: int
    snapshots: int
    missed_inputs: int
    overwritten_ticks: int
    oversized_ticks: int
    deferred_events: int


@dataclass(frozen=True, kw_only=True)
class ServerStats(Counts):
    """What a server has dropped, skipped and clamped."""

    refused_drops: int
    skipped_ticks: int
    dropped_replies: int


@dataclass(frozen=True, kw_only=True)
class PlayerStats(Traffic):
    """One player, as the server sees them."""

    #: From a snapshot to its acknowledgement: the round trip plus up to a tick.
    ack_delay: float | None
    missed_inputs: int
    early_inputs: int
    presses: int
    visible: int
    view_overflows: int
    deferred_updates: int


@dataclass(frozen=True, kw_only=True)
class SecureDrops:
    """Packets that the secure layer dropped, by cause."""

    malformed: int
    foreign: int
    forged: int
    replayed: int
    expired_tokens: int
    misaddressed_tokens: int
    reused_tokens: int
    denied: int
