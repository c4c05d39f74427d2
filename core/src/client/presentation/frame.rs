//! What presentation reads.

use crate::client::prediction::Prediction;
use crate::client::replication::{News, Replica};
use crate::parts::Smoothing;
use crate::time::Micros;
use crate::world::World;

/// What the stages before this one have for a frame.
pub(in crate::client) struct Frame<'f> {
    pub world: &'f World<'f>,
    pub replica: &'f Replica<'f>,
    pub news: News,
    pub prediction: &'f Prediction<'f>,
    /// How far the frame is between the prediction's last two ticks.
    pub share: f32,
    /// Whether that is between the last tick and a provisional one.
    pub is_instant: bool,
    pub elapsed: Micros,
    pub rtt: Option<Micros>,
    pub own_smoothing: Smoothing,
    pub remote_smoothing: Smoothing,
}
