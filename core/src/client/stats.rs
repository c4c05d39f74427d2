use crate::checkpoint::kept;
use crate::connection::{Drops, Traffic};
use crate::reflect::statistics;
use crate::time::Micros;

statistics! {
    /// How a client's match is going. Counts run from the client's creation.
    ClientStats {
        /// The smoothed round trip.
        rtt: Option<Micros>,
        /// The shortest round trip of the last 5 to 10 seconds.
        min_rtt: Option<Micros>,
        /// The mean deviation of the round trip.
        jitter: Micros,
        /// The share of the last 60 snapshots whose first packet was lost.
        loss: f32,
        /// How long before its tick the last echoed input reached the server. Below zero, it was
        /// late.
        input_lead: Micros,
        /// How far behind the server's present remote entities are drawn.
        drawn_delay: Micros,
        /// Mispredictions.
        corrections: u64,
        /// Rollbacks for any cause: mispredictions, joining, resyncs, and small lasting
        /// differences.
        replays: u64,
        /// Ticks stepped again in those.
        replayed_ticks: u64,
        /// Times that the tick jumped.
        resyncs: u64,
        /// Button presses taken.
        presses: u64,
        /// Snapshots whose first packet came.
        snapshots: u64,
        /// Those of them at whose tick the server lacked this client's input.
        missed_inputs: u64,
        /// What the path to the server is thought to carry, in bytes a second with 53 for each
        /// packet's headers. It rises only while the client needs more.
        bandwidth: u64,
        /// To the server.
        sent: Traffic,
        /// From the server.
        received: Traffic,
        /// Packets dropped, by cause.
        drops: Drops,
        /// Unconfirmed ticks overwritten because
        /// [`prediction`](field@crate::ClientConfig::prediction) was full.
        overwritten_ticks: u64,
        /// Ticks that did not fit
        /// [`predicted_values`](field@crate::ClientConfig::predicted_values).
        oversized_ticks: u64,
        /// Predicted effects that found their queue full.
        dropped_effects: u64,
        /// Times that an event had to wait for the next frame.
        deferred_events: u64,
        /// Values that the step left outside their range.
        clamped_values: u64,
        /// What the determinism checker has found.
        findings: u64,
    }
}

/// The [`ClientStats`] that no stage holds.
#[derive(Default)]
pub(crate) struct Counts {
    pub input_lead: Micros,
    pub corrections: u64,
    pub replays: u64,
    pub replayed_ticks: u64,
    pub resyncs: u64,
    pub snapshots: u64,
    pub missed_inputs: u64,
    pub sent: Traffic,
    pub received: Traffic,
    pub drops: Drops,
}

kept! {
    struct Counts { input_lead, corrections, replays, replayed_ticks, resyncs, snapshots,
        missed_inputs, sent, received, drops }
}
