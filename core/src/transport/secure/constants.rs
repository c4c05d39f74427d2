use crate::time::{MILLISECOND, Micros};

/// The most bytes in a payload.
pub const MAX_PAYLOAD: usize = 1200;

/// The most bytes that a packet has beyond its payload.
pub const OVERHEAD: usize = 25;

/// Names the game. A server ignores tokens made with another.
pub const DEFAULT_PROTOCOL_ID: u64 = u64::from_le_bytes(*b"foretick");

/// How often a handshake is repeated, and a quiet session shows that it lives.
pub(super) const REPEAT_EVERY: Micros = 100 * MILLISECOND;
/// A disconnect has no acknowledgement, so it is sent this often.
pub(super) const DISCONNECTS: usize = 10;

/// How much of the time since the `last` update was a stall of one's own, and so is not the peer's
/// silence.
pub(super) fn stall_since(last: &mut Option<Micros>, now: Micros) -> Micros {
    let elapsed = now - last.replace(now).unwrap_or(now);
    (elapsed - 5 * REPEAT_EVERY).max(0)
}
