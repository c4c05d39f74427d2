//! The engine's parts, each usable alone by a game that has its own networking.
//!
//! | To | Use |
//! |---|---|
//! | measure the round trip | [`SendTimes`], [`Rtt`] |
//! | run at a fixed rate | [`FixedStep`] |
//! | predict and reconcile | [`InputRing`], [`Reconciler`] |
//! | hide a correction | [`CorrectionOffset`], [`interp_to`], [`chase`] |
//! | draw other players | [`SnapshotBuffer`], [`Playout`], [`TargetInterpolator`], [`lead`] |
//!
//! Instants are [`Micros`](crate::Micros). A frame's length `dt` and other `f32` times are seconds.

mod chase;
mod correction;
mod input_ring;
mod reconciler;
mod root_motion;
mod snapshot_buffer;
mod target;
pub(crate) mod tick_window;

pub use chase::{DEFAULT_RTT, OWN_SPEED, REMOTE_SPEED, chase, interp_to, lead};
pub(crate) use correction::share_kept;
pub use correction::{CorrectionOffset, Decay, Smoothing};
pub use input_ring::InputRing;
pub use reconciler::{Reconciled, Reconciler};
pub use root_motion::{Curve, RootMotion};
pub use snapshot_buffer::SnapshotBuffer;
pub use target::{TargetInterpolator, TargetMode};
pub(crate) use tick_window::{Confirmed, TickWindow};

pub use crate::math::{Angle, Blendable, Vector};
pub use crate::time::{FixedStep, Playout, Rtt, SendTimes};
