use crate::connection::{Drops, Traffic};
use crate::reflect::statistics;
use crate::time::Micros;

statistics! {
    /// What a server has counted. Each player has [`PlayerStats`] too.
    #[derive(Eq)]
    ServerStats {
        /// Packets dropped, by cause.
        drops: Drops,
        /// Ticks' worth of time skipped because `update` came too late to catch up.
        skipped_ticks: u64,
        /// Values that the step left outside their range.
        clamped_values: u64,
        /// Effects that found a queue full.
        dropped_effects: u64,
        /// Answers to strangers that found their queue full.
        dropped_replies: u64,
        /// What the determinism checker has found.
        findings: u64,
    }
}

statistics! {
    /// What a server has counted for one player.
    #[derive(Eq)]
    PlayerStats {
        /// The smoothed time from a snapshot to its acknowledgement: the round trip plus up to a
        /// tick.
        ack_delay: Option<Micros>,
        /// To the player.
        sent: Traffic,
        /// From the player.
        received: Traffic,
        /// Ticks that were stepped with held values, because their input had not come.
        missed_inputs: u64,
        /// Inputs that came too far ahead of their tick to be kept.
        early_inputs: u64,
        /// Button presses that the step has seen.
        presses: u64,
        /// How many entities the player sees.
        visible: usize,
        /// Times that a relevant entity was left out because the view was full.
        view_overflows: u64,
        /// Times that an entity's update waited because of the budget.
        deferred_updates: u64,
        /// What the path to the player is thought to carry, in bytes a second with 53 for each
        /// packet's headers. It rises only while the stream needs more.
        bandwidth: u64,
        /// The largest packet known to reach the player, in bytes.
        packet_size: usize,
        /// Snapshots that were not sent, because the path had no room for them.
        skipped_snapshots: u64,
        /// Snapshots sent while the round trip was longer than either side's `history`. They take
        /// more bytes.
        snapshots_past_history: u64,
        /// Messages and effects that the player has yet to acknowledge.
        backlog: usize,
    }
}

/// Those of [`PlayerStats`] that no stage keeps for itself.
#[derive(Default)]
pub(crate) struct Counted {
    pub sent: Traffic,
    pub received: Traffic,
    pub skipped_snapshots: u64,
    pub snapshots_past_history: u64,
}
