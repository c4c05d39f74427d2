//! What presentation reads.

use crate::client::prediction::Prediction;
use crate::client::replication::{News, Replica};
use crate::connection::Lanes;
use crate::parts::Smoothing;
use crate::schema::Kind;
use crate::time::Micros;
use crate::world::World;

/// What the stages before this one have for a frame.
pub(crate) struct Frame<'f> {
    pub world: &'f World<'f>,
    pub lanes: &'f Lanes<'f>,
    pub has_ended: bool,
    pub now: Micros,
    /// The server's time for which remote entities are drawn, in this frame and in the last.
    pub drawn_time: Option<Micros>,
    pub last_drawn_time: Option<Micros>,
    pub replica: &'f Replica<'f>,
    pub news: News,
    pub prediction: &'f Prediction<'f>,
    /// How far the frame is between the prediction's last two ticks.
    pub share: f32,
    /// Whether that is between the last tick and a provisional one.
    pub is_instant: bool,
    pub elapsed: Micros,
    /// The same in the match's time, which may run at another speed.
    pub played: Micros,
    pub rtt: Option<Micros>,
    pub own_smoothing: Smoothing,
    pub remote_smoothing: Smoothing,
}

/// An entity goes from one index of its kind to another.
#[derive(Clone, Copy)]
pub(crate) struct Move<'k> {
    pub kind: &'k Kind,
    pub from: usize,
    pub to: usize,
}
