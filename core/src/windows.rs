//! Settings that are counts of ticks or snapshots, worked out from a time.

use crate::Error;
use crate::connection::{HEADER_BYTES, SAFE_PACKET};
use crate::error::require;
use crate::schema::{Schema, Sizes};
use crate::storage::{MAX_WORDS, larger, smaller};
use crate::time::{MILLISECOND, Micros, SECOND};
use crate::wire::{MessageLimit, TINY_BELOW};

/// As a setting: have it worked out from the tick rate, the schema and `max_round_trip`.
pub const AUTO: usize = usize::MAX - 1;

pub(crate) const DEFAULT_ROUND_TRIP: Micros = 2 * SECOND;
/// Windows that would take too much memory are halved, but not once they are this short.
pub(crate) const LEAST_ROUND_TRIP: Micros = 250 * MILLISECOND;
/// The words that windows may take beyond those for the least round trip: 256 MiB. A game so large
/// that they would take more gets windows of half the length, or a quarter.
const MOST_EXTRA_WORDS: u64 = 1 << 25;
pub(crate) const DEFAULT_MESSAGE_QUEUE: usize = 256;
pub(crate) const MAX_BACKLOG: usize = 1 << 15;

/// Whether storage of so many `words` is too much for its windows, if with the shortest it would
/// take `least`.
pub(crate) const fn is_too_large(words: u64, least: u64) -> bool {
    words > least && (words - least > MOST_EXTRA_WORDS || words > MAX_WORDS)
}

/// The `message_limit` and `message_memory` for a side with a heap.
#[cfg(feature = "alloc")]
pub(crate) const fn on_the_heap(limit: usize, memory: usize) -> (usize, usize) {
    (
        or_auto(limit, 1 << 20, 0, usize::MAX),
        or_auto(memory, 8 << 20, 0, usize::MAX),
    )
}

/// A `message_limit` in whole KiB, which is how a peer is told of it.
pub(crate) const fn message_limit(setting: usize) -> usize {
    or_auto(setting, 16 << 10, 0, usize::MAX)
        .div_ceil(MessageLimit::UNIT)
        .saturating_mul(MessageLimit::UNIT)
}

#[inline(always)]
pub(crate) const fn check_big_messages(limit: usize, memory: usize) -> Result<(), Error> {
    require!(
        limit == AUTO || limit <= 32 << 20,
        "message_limit",
        "at most 32 MiB",
    );
    require!(
        memory == AUTO || memory <= 256 << 20,
        "message_memory",
        "at most 256 MiB",
    );
    Ok(())
}

#[inline(always)]
pub(crate) const fn check_round_trip(round_trip: Micros) -> Result<(), Error> {
    require!(
        round_trip >= 0 && round_trip <= 4 * SECOND,
        "max_round_trip",
        "from 0 to 4 seconds",
    );
    Ok(())
}

/// `setting`, or if that is [`AUTO`] the `default` brought within `least` and `most`.
pub(crate) const fn or_auto(setting: usize, default: usize, least: usize, most: usize) -> usize {
    if setting == AUTO {
        smaller(larger(default, least), most)
    } else {
        setting
    }
}

/// How many ticks a round trip lasts, with room for jitter, a queue and a frame on each side.
pub(crate) const fn ticks_in(round_trip: Micros, tick_rate: u32) -> usize {
    let round_trip = if round_trip < 0 || round_trip > 60 * SECOND {
        0
    } else {
        round_trip
    };
    ((round_trip * 9 / 8 + 200 * MILLISECOND) * tick_rate as i64 / SECOND) as usize + 4
}

/// How many messages can be on their way, when `queue` can wait to be sent. A queue that was made
/// smaller than the default is meant to save memory, so it gets only twice that.
pub(crate) const fn backlog_for(queue: usize, round_trip: Micros) -> usize {
    let round_trips = if queue < DEFAULT_MESSAGE_QUEUE {
        0
    } else {
        round_trip / LEAST_ROUND_TRIP
    };
    smaller(
        queue.saturating_mul(larger(round_trips as usize, 2)),
        MAX_BACKLOG,
    )
}

/// What the two sides' presets for small devices agree on.
pub(crate) struct Small {
    pub history: usize,
    pub prediction: usize,
    pub spawns: usize,
    pub packet_limit: usize,
    /// About the bytes of a snapshot that has every entity whole.
    pub snapshot_bytes: usize,
}

impl Small {
    pub const MESSAGES: usize = 4;
    pub const EFFECTS: usize = 8;

    pub const fn new(schema: &Schema, round_trip: Micros) -> Self {
        // One that is out of range is refused when the settings are checked.
        let round_trip = if round_trip < 0 || round_trip > 60 * SECOND {
            0
        } else {
            round_trip
        };
        let ticks = ((round_trip * schema.tick_rate as i64 + SECOND - 1) / SECOND) as usize;
        let sizes = Sizes::new(schema, true, usize::MAX, 0);
        let snapshot_bytes = 4 * (sizes.scope.slots + sizes.scope.words);
        Self {
            // A baseline is a round trip old, and its line goes through one that is older still.
            history: ticks + 5,
            // An input also waits for a frame, and arrives a little early.
            prediction: ticks + 3,
            spawns: sizes.largest_scope / 4,
            packet_limit: smaller(
                larger(HEADER_BYTES + snapshot_bytes, TINY_BELOW),
                SAFE_PACKET,
            ),
            snapshot_bytes,
        }
    }
}
