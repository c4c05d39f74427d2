"""Generated from the core's lists by tests/generated. Do not edit."""

# ruff: noqa: E501
# fmt: off

from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from ._settings import Smoothing

Disconnect = Literal["left", "timed_out", "kicked", "server_closed", "forgotten", "replaced", "backlog", "server_full", "version_mismatch", "schema_mismatch", "too_far"]
Status = Literal["connecting", "connected", "disconnected"]
Role = Literal["authority", "predicted", "remote", "local"]
DespawnCause = Literal["died", "left_view", "refused"]
FieldType = Literal["boolean", "button", "integer", "choice", "real", "vec2", "vec3", "angle", "quat", "entity", "text", "bytes", "root_motion", "trigger", "uint32", "int64", "uint64", "player", "record"]
FIELD_OPTIONS = ("audience", "latched", "summed", "watched", "precision", "watch_precision", "tolerance", "blend", "range", "position", "rotation", "default")


class EachFieldType(TypedDict):
    """A dict of this type does not type-check while it lacks one."""

    boolean: Any
    button: Any
    integer: Any
    choice: Any
    real: Any
    vec2: Any
    vec3: Any
    angle: Any
    quat: Any
    entity: Any
    text: Any
    bytes: Any
    root_motion: Any
    trigger: Any
    uint32: Any
    int64: Any
    uint64: Any
    player: Any
    record: Any


class EachEvent(TypedDict):
    """A dict of this type does not type-check while it lacks one."""

    connected: Any
    resynced: Any
    confirmed: Any
    mispredicted: Any
    spawned: Any
    message: Any
    effect: Any
    effect_cancelled: Any
    despawned: Any
    spawns_complete: Any
    changed: Any
    disconnected: Any
    silent: Any
    heard_again: Any


class SharedSettings(TypedDict, total=False):
    """Times are seconds."""

    history: int
    """On the server: How many snapshots are kept to code against, from 4 to 16,384. By default they last for `max_round_trip`. More are kept if `max_rewind` needs them. On a client: How many snapshots are kept, from 4 to 16,384. By default they last for `max_round_trip`. If a round trip is longer than they last, the server sends values in place of differences."""
    max_round_trip: float
    """On the server: The longest round trip to size `history` and `backlog` for, up to 4 seconds. The default is 2. On a client: The longest round trip to size the other settings for, up to 4 seconds. The default is 2."""
    view: int
    """On the server: The most entities of one kind that one client sees. The highest priorities win. The default is 65535. On a client: The most entities of one kind that this client holds. The default is 65535."""
    packet_limit: int
    """The most bytes in a packet, from 32 to 16,384. A session uses the lower of its two sides'. The default is 1200."""
    message_queue: int
    """On the server: How many messages can wait for each player, in each direction. The default is 256. On a client: How many messages can wait, in each direction. The default is 256."""
    message_limit: int
    """The most bytes of long text and bytes in one message, in either direction, up to 32 MiB. It is rounded up to whole KiB. By default it is 1 MiB, or 16 KiB in a block of the caller's."""
    message_memory: int
    """On the server: The bytes for all big messages on their way, in each direction, up to 256 MiB. By default it is 8 MiB, or in a block of the caller's the least, which is room for two of the largest. On a client: The bytes for all big messages on their way, in each direction, up to 256 MiB. By default it is 8 MiB, or in a block of the caller's the least, which is room for the largest."""
    effect_queue: int
    """On the server: How many effects can be raised from one snapshot to the next. Those of entities that no player sees get only half of that room. By default it is 512 and one more for each entity, or 256 in a block of the caller's. On a client: How many predicted effects can wait for the server's word. By default it is 512 for each second of `max_round_trip`."""
    timeout: float
    """On the server: How long a player may be silent. The default is 10. On a client: How long the server may be silent. The default is 10."""
    check_determinism: bool
    """On the server: Steps every tick twice, and keeps `Finding`s. On a client: Steps every new tick twice, and keeps `Finding`s."""


class ServerSettings(SharedSettings, total=False):
    """Times are seconds."""

    players: int
    """How many players can be in the match. The default is 16."""
    send_interval: int
    """Ticks from one snapshot to the next. The default is 1."""
    radius: float
    """How near to a player an entity with a position comes into view. It leaves 10% further out."""
    reveals: int
    """How many entities can be revealed to one player at once. By default it is 32, or none for a server in a block of the caller's."""
    budget: int
    """The bytes for one client in one snapshot. What does not fit waits, by accumulated priority. What the client owns or predicts is always sent. The default is 9600."""
    backlog: int
    """How many messages a player can fall behind before they are disconnected, up to 32,768. By default it is a `message_queue` for each 250 ms of `max_round_trip`, or two if that queue was made smaller."""
    messages_per_tick: int
    """The most messages of one player that are heard in one tick. The rest wait. The default is 16."""
    max_rewind: float
    """How far back a player can claim to have been looking. The default is 0.5."""
    hold_seat: float
    """How long a player whose connection has broken stays in the match, to carry on over a new one: up to ten minutes. Their client waits as long. It is zero by default, and then `timeout` alone counts. The default is 0."""
    input_timeout: float
    """How long a silent player's last input is held. Then all but its angles and latched fields is let go. The default is 0.5."""
    press_timeout: float
    """How late a press may be and still act, from 0.1 to 25 seconds. It is rounded up to a tenth. A trigger's release acts however late it is. The default is 2."""
    seed: int
    """Seeds `World::random`. Clients are told it. By default each match has a new one: from the system, or in a simulated `Match` from that one's seed."""
    secret_seed: int
    """Seeds `World::secret_random`, for a test that must repeat. With zero, each match has a new secret of 128 bits, from the same source as `seed`. The default is 0."""
    teams: int
    """How many teams there are, up to 255. The default is 0."""
    team_sight: bool
    """Has each player see all that any member of their team sees."""
    levels: bool
    """Whether the game has levels, which players take time to load."""
    start_tick: int
    """The tick before the first. The default is 0."""


class ClientSettings(SharedSettings, total=False):
    """Times are seconds."""

    prediction: int
    """How many unconfirmed ticks can be replayed, from 2 to 1,024. Older ones are overwritten. By default they last for `max_round_trip`."""
    predicted_values: int
    """The room for one tick of predicted state: one for each number in a field, and two for each entity. By default it holds the whole schema, within 16 MiB for all ticks. A tick that does not fit is compared by a checksum, without tolerances or details."""
    spawns: int
    """For each kind, how many unconfirmed spawns and local entities can exist at once. By default it is 512 for each second of `max_round_trip`."""
    effect_timeout: float
    """An effect that comes this much later than the link explains, as after an outage, is stale and is not reported. The default is 2."""
    smoothing: Smoothing
    """How corrections to predicted entities are hidden."""
    remote_smoothing: Smoothing
    """How what late data changes about remote entities is hidden."""
    max_extrapolation: float
    """How far past their newest state remote entities move on before they wait. The default is 0.2."""
    instant: bool
    """Shows input on the frame in which it is given, by drawing from a provisional step of the coming tick. The step then runs up to once more in each frame, with `is_replay` set, and nothing else comes of that."""
    input_delay: float
    """How long input waits before this client's own step sees it, up to 400 ms. It predicts that much less far ahead, so there is less to correct. The default is 0."""
    max_input_delay: float
    """Lets that delay grow with the round trip, up to this. The default is 0."""
    silent_after: float
    """After so long with no word from the server, and three quarters of a second at the least, the client reports that it is silent. With zero it does not. The default is 1."""
    follows_time_scale: bool
    """Foresees pauses and changes of the time scale. Without this, a client is corrected at those, and all through a pause."""


@dataclass(frozen=True, kw_only=True)
class ClientStats:
    """Times are seconds, and counts run from the start."""

    rtt: float | None
    """The smoothed round trip."""
    min_rtt: float | None
    """The shortest round trip of the last 5 to 10 seconds."""
    jitter: float
    """The mean deviation of the round trip."""
    loss: float
    """The share of the last 60 snapshots whose first packet was lost."""
    input_lead: float
    """How long before its tick the last echoed input reached the server. Below zero, it was late."""
    drawn_delay: float
    """How far behind the server's present remote entities are drawn."""
    corrections: int
    """Mispredictions."""
    replays: int
    """Rollbacks for any cause: mispredictions, joining, resyncs, and small lasting differences."""
    replayed_ticks: int
    """Ticks stepped again in those."""
    resyncs: int
    """Times that the tick jumped."""
    presses: int
    """Button presses taken."""
    snapshots: int
    """Snapshots whose first packet came."""
    missed_inputs: int
    """Those of them at whose tick the server lacked this client's input."""
    bandwidth: int
    """What the path to the server is thought to carry, in bytes a second with 53 for each packet's headers. It rises only while the client needs more."""
    sent_packets: int
    """To the server."""
    sent_bytes: int
    """To the server."""
    received_packets: int
    """From the server."""
    received_bytes: int
    """From the server."""
    malformed_drops: int
    """Not a valid packet."""
    foreign_drops: int
    """From another connection, such as an earlier one."""
    stale_drops: int
    """A repeat, or too late to be of use."""
    refused_drops: int
    """A request to join that was turned away."""
    overwritten_ticks: int
    """Unconfirmed ticks overwritten because `prediction` was full."""
    oversized_ticks: int
    """Ticks that did not fit `predicted_values`."""
    dropped_effects: int
    """Predicted effects that found their queue full."""
    deferred_events: int
    """Times that an event had to wait for the next frame."""
    clamped_values: int
    """Values that the step left outside their range."""
    findings: int
    """What the determinism checker has found."""


@dataclass(frozen=True, kw_only=True)
class ServerStats:
    """Times are seconds, and counts run from the start."""

    malformed_drops: int
    """Not a valid packet."""
    foreign_drops: int
    """From another connection, such as an earlier one."""
    stale_drops: int
    """A repeat, or too late to be of use."""
    refused_drops: int
    """A request to join that was turned away."""
    skipped_ticks: int
    """Ticks' worth of time skipped because `update` came too late to catch up."""
    clamped_values: int
    """Values that the step left outside their range."""
    dropped_effects: int
    """Effects that found a queue full."""
    dropped_replies: int
    """Answers to strangers that found their queue full."""
    findings: int
    """What the determinism checker has found."""


@dataclass(frozen=True, kw_only=True)
class PlayerStats:
    """Times are seconds, and counts run from the start."""

    ack_delay: float | None
    """The smoothed time from a snapshot to its acknowledgement: the round trip plus up to a tick."""
    sent_packets: int
    """To the player."""
    sent_bytes: int
    """To the player."""
    received_packets: int
    """From the player."""
    received_bytes: int
    """From the player."""
    missed_inputs: int
    """Ticks that were stepped with held values, because their input had not come."""
    early_inputs: int
    """Inputs that came too far ahead of their tick to be kept."""
    presses: int
    """Button presses that the step has seen."""
    visible: int
    """How many entities the player sees."""
    view_overflows: int
    """Times that a relevant entity was left out because the view was full."""
    deferred_updates: int
    """Times that an entity's update waited because of the budget."""
    bandwidth: int
    """What the path to the player is thought to carry, in bytes a second with 53 for each packet's headers. It rises only while the stream needs more."""
    packet_size: int
    """The largest packet known to reach the player, in bytes."""
    skipped_snapshots: int
    """Snapshots that were not sent, because the path had no room for them."""
    snapshots_past_history: int
    """Snapshots sent while the round trip was longer than either side's `history`. They take more bytes."""
    backlog: int
    """Messages and effects that the player has yet to acknowledge."""


@dataclass(frozen=True, kw_only=True)
class SecureDrops:
    """Times are seconds, and counts run from the start."""

    malformed: int
    """Not a netcode 1.02 packet of this game."""
    foreign: int
    """From an address that has no session, or not what its state calls for."""
    forged: int
    """Altered, or made with another key."""
    replayed: int
    """Seen before, or too old to tell."""
    expired_tokens: int
    """A token past its time."""
    misaddressed_tokens: int
    """A token that does not name this server's address."""
    reused_tokens: int
    """A token that was used before, or whose client is here already."""
    denied: int
    """A request that found no room."""
