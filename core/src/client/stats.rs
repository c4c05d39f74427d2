use super::Client;
use crate::time::Micros;
use crate::wire::{Drops, Traffic};

/// How a client's match is going. Counts run from the client's creation.
#[derive(Clone, Copy, Default, PartialEq, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct ClientStats {
    /// The smoothed round trip.
    pub rtt: Option<Micros>,
    /// The shortest round trip of the last 5 to 10 seconds.
    pub min_rtt: Option<Micros>,
    /// The mean deviation of the round trip.
    pub jitter: Micros,
    /// The share of the last 60 snapshots whose first packet was lost.
    pub loss: f32,
    /// How long before its tick the last echoed input reached the server. Below zero, it was late.
    pub input_lead: Micros,
    /// How far behind the server's present remote entities are drawn.
    pub drawn_delay: Micros,
    /// Mispredictions.
    pub corrections: u64,
    /// Rollbacks for any cause: mispredictions, joining, resyncs, and small lasting differences.
    pub replays: u64,
    /// Ticks stepped again in those.
    pub replayed_ticks: u64,
    /// Times that the tick jumped.
    pub resyncs: u64,
    /// Button presses taken.
    pub presses: u64,
    /// Snapshots whose first packet came.
    pub snapshots: u64,
    /// Those of them at whose tick the server lacked this client's input.
    pub missed_inputs: u64,
    /// To the server.
    pub sent: Traffic,
    /// From the server.
    pub received: Traffic,
    /// Packets dropped, by cause.
    pub drops: Drops,
    /// Unconfirmed ticks overwritten because [`prediction`](field@crate::ClientConfig::prediction) was full.
    pub overwritten_ticks: u64,
    /// Ticks that did not fit [`predicted_values`](field@crate::ClientConfig::predicted_values).
    pub oversized_ticks: u64,
    /// Predicted effects that found their queue full.
    pub dropped_effects: u64,
    /// Times that an event had to wait for the next frame.
    pub deferred_events: u64,
    /// Values that the step left outside their range.
    pub clamped_values: u64,
    /// What the determinism checker has found.
    pub findings: u64,
}

impl Client<'_> {
    /// How the match is going.
    pub fn stats(&self) -> ClientStats {
        let present = self.frame.now.and_then(|now| self.server_time(now));
        ClientStats {
            rtt: self.connection.rtt.smoothed(),
            min_rtt: self.connection.rtt.minimum(),
            jitter: self.connection.rtt.deviation(),
            loss: self.mirror.loss(self.world.history.newest),
            drawn_delay: present.zip(self.playout.drawn()).map_or(0, |(present, drawn)| present - drawn),
            presses: self.inputs.presses,
            overwritten_ticks: self.inputs.overwritten(),
            oversized_ticks: self.prediction.overflows,
            dropped_effects: self.world.dropped_effects,
            deferred_events: self.events.deferred,
            clamped_values: self.world.table.clamped,
            findings: self.world.findings(),
            ..self.stats
        }
    }
}
